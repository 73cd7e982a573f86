#include "client/export/floor_plan.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <optional>
#include <vector>

#include "absl/strings/str_cat.h"
#include "client/export/alignment.h"
#include "client/export/page.h"
#include "client/export/plan_graph.h"
#include "client/export/reply.h"
#include "client/export/svg.h"
#include "core/geometry.h"

namespace sope {
namespace {

using Eigen::Vector2d;
using svg::kInk;
using svg::kMuted;
using svg::Line;
using svg::Text;

constexpr std::string_view kDoorColor = "#e8890c";
constexpr std::string_view kWindowColor = "#2f9be0";
constexpr double kWallPx = 6;
constexpr double kSnapM = 0.1;

std::string DrawWall(const Vector2d& from, const Vector2d& to) {
  return Line(from, to, kInk, kWallPx, "class='wall' stroke-linecap='square'");
}

// A gap in the wall with a bar across it. The script does not say which way a door swings.
std::string DrawDoor(const Vector2d& from, const Vector2d& to) {
  return Line(from, to, "#fff", kWallPx + 2) + Line(from, to, kDoorColor, 3, "class='door'");
}

std::string DrawWindow(const Vector2d& from, const Vector2d& to) {
  return Line(from, to, kWindowColor, kWallPx + 1, "class='window'") + Line(from, to, "#fff", 2.5);
}

// An opening is placed only to the nearest bin, which would leave a sliver of its wall beside it.
std::optional<Panel> PanelInWall(const Opening& opening, const Scene& scene) {
  std::optional<Panel> panel = PanelOf(opening, scene);
  if (!panel) return panel;
  const Wall& wall = scene.walls[opening.wall];
  const auto line = Eigen::Hyperplane<double, 2>::Through(wall.start.head<2>(), wall.end.head<2>());
  if (line.absDistance(panel->start) < kSnapM) {
    panel->start = line.projection(panel->start);
    panel->end = line.projection(panel->end);
  }
  return panel;
}

std::string DrawLayout(const Scene& scene, const Page& page) {
  std::string layout;
  const auto add = [&](const std::optional<Panel>& panel, auto draw) {
    if (panel) layout += draw(page.At(panel->start), page.At(panel->end));
  };
  for (const Wall& wall : scene.walls) add(PanelOf(wall), DrawWall);
  for (const Opening& window : scene.windows) add(PanelInWall(window, scene), DrawWindow);
  for (const Opening& door : scene.doors) add(PanelInWall(door, scene), DrawDoor);
  return layout;
}

std::string DrawBox(const Box& box, std::string_view color, const Page& page) {
  std::vector<Vector2d> corners;
  for (const Vector2d& corner : Footprint(box)) corners.push_back(page.At(corner));
  return std::format(
      "<polygon class='box' points='{}' fill='{}' fill-opacity='.13' stroke='{}' "
      "stroke-width='1.5' stroke-linejoin='round'><title>{}, score {:.2f}, {:.2f} x {:.2f} x "
      "{:.2f} m"
      "</title></polygon>\n",
      svg::Points(corners), color, color, svg::Escape(box.label), box.score, box.size.x(),
      box.size.y(), box.size.z());
}

// The longest 1, 2 or 5 times a power of ten that fits in `at_most`.
double RoundLength(double at_most) {
  const double power = std::pow(10, std::floor(std::log10(at_most)));
  return power * (at_most >= 5 * power ? 5 : (at_most >= 2 * power ? 2 : 1));
}

std::string DrawFooter(const Page& page, bool has_graph) {
  const std::string style = absl::StrCat("font-size='13' fill='", kMuted, "'");
  const Vector2d left(Page::kMarginPx, page.size_px().y() - Page::kMarginPx);
  const double length_m = RoundLength(180 / page.px_per_m());
  const Vector2d right = left + Vector2d(length_m * page.px_per_m(), 0);
  const Vector2d tick(0, 5);
  std::string footer = absl::StrCat(
      Line(left, right, kInk, 1.5, "class='scale'"), Line(left - tick, left + tick, kInk, 1.5),
      Line(right - tick, right + tick, kInk, 1.5),
      Text(right + Vector2d(8, 4.5), absl::StrCat(length_m, " m"), style));

  Vector2d at(page.size_px().x() - Page::kMarginPx + 16, left.y());
  const auto add_key = [&](std::string_view name, auto draw) {
    at.x() -= 50 + (7.0 * name.size());
    absl::StrAppend(&footer, draw(at, at + Vector2d(24, 0)),
                    Text(at + Vector2d(31, 4.5), name, style));
  };
  if (has_graph) {
    add_key("drivable", [](const Vector2d& from, const Vector2d& to) {
      return Line(from, to, kDrivableColor, 14);
    });
    add_key("stand pose", [](const Vector2d& from, const Vector2d& to) {
      return DrawStandMark((from + to) / 2, 0, kMuted, {});
    });
  }
  add_key("window", DrawWindow);
  add_key("door", DrawDoor);
  add_key("wall", DrawWall);
  return footer;
}

// The plan is turned onto the walls, and replies and flags are not, so it shows the scan's own
// axes.
std::string DrawAxes(const v1::Alignment& alignment, const Page& page) {
  constexpr double kArmPx = 24;
  const Eigen::Matrix3d axes = LevelledFromCloud(alignment).linear().colwise().normalized();
  const Vector2d hub(page.size_px().x() - Page::kMarginPx - kArmPx, 56);
  const std::string style = absl::StrCat("font-size='13' text-anchor='middle' fill='", kMuted, "'");
  std::string arms;
  for (int axis = 0; axis < 3; ++axis) {
    const Vector2d along(axes(0, axis), -axes(1, axis));
    if (along.norm() < 0.5) continue;  // It is about upright.
    arms += Line(hub, hub + (kArmPx * along), kMuted, 1.5, "class='axis' stroke-linecap='round'");
    arms += Text(hub + (kArmPx * along) + (9 * along.normalized()) + Vector2d(0, 4),
                 std::string(1, "xyz"[axis]), style);
  }
  return arms;
}

std::string DrawStorey(const LevelledScan& scan, const Page& page, std::string_view title) {
  const Scene scene = ToScene(scan.reply);
  svg::Labels labels;
  std::string boxes;
  std::string stands;
  for (int i = 0; i < scan.reply.objects_size(); ++i) {
    const v1::Object& object = scan.reply.objects(i);
    const std::string_view color = scan.class_colors.at(object.label());
    boxes += DrawBox(scene.boxes[i], color, page);
    stands += DrawStandPoses(object, color, page);
    labels.Add(object.name().empty() ? object.label() : object.name(),
               page.At(object.pose().position()), color);
  }
  const std::string rooms = DrawRooms(scan.reply, page, labels);
  return absl::StrCat(Text({Page::kMarginPx, 52}, title,
                           absl::StrCat("font-size='22' font-weight='bold' fill='", kInk, "'")),
                      Text({Page::kMarginPx, 75}, Summarize(scan.reply),
                           absl::StrCat("font-size='14' fill='", kMuted, "'")),
                      rooms, DrawDrivable(scan.reply.graph(), page), DrawStipple(scan, page), boxes,
                      DrawLayout(scene, page), stands, DrawRoute(scan.route, page), labels.Draw(),
                      DrawAxes(scan.reply.report().alignment(), page),
                      DrawFooter(page, scan.reply.has_graph()));
}

}  // namespace

std::string DrawFloorPlan(const LevelledScan& scan, std::string_view title,
                          std::string_view backdrop) {
  const Page page(scan);
  const int storeys = std::max(scan.reply.graph().storeys_size(), 1);
  std::string plans(backdrop);
  for (int i = 0; i < storeys; ++i) {
    plans += std::format(
        "<g transform='translate(0 {:.0f})'>\n{}</g>\n", i * page.size_px().y(),
        storeys == 1 ? DrawStorey(scan, page, title)
                     : DrawStorey(OnStorey(scan, i), page,
                                  absl::StrCat(title, ", ", scan.reply.graph().storeys(i).name())));
  }
  return std::format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='{0:.0f}' height='{1:.0f}' "
      "viewBox='0 0 {0:.0f} {1:.0f}' font-family='Helvetica, Arial, sans-serif'>\n"
      "<rect width='100%' height='100%' fill='#fff'/>\n{2}</svg>\n",
      page.size_px().x(), storeys * page.size_px().y(), plans);
}

}  // namespace sope
