#include "client/export/floor_plan.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <map>
#include <optional>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "client/export/page.h"
#include "client/export/text.h"
#include "core/geometry.h"

namespace sope {
namespace {

using Eigen::Vector2d;

constexpr std::string_view kInk = "#1f2933";
constexpr std::string_view kMuted = "#616e7c";
constexpr std::string_view kDoorColor = "#e8890c";
constexpr std::string_view kWindowColor = "#2f9be0";
constexpr auto kClassColors =
    std::to_array<std::string_view>({"#0b7a75", "#b5346b", "#3559c7", "#8a5a1f", "#6f42c1",
                                     "#3f7d20", "#c2410c", "#0e7490", "#9d174d", "#57606a"});
constexpr double kWallPx = 6;
constexpr double kSnapM = 0.1;
constexpr double kLabelPx = 13;

std::string Escape(std::string_view text) {
  return absl::StrReplaceAll(Printable(text), {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}});
}

std::string Text(const Vector2d& at, std::string_view text, std::string_view attributes) {
  return std::format("<text x='{:.1f}' y='{:.1f}' {}>{}</text>\n", at.x(), at.y(), attributes,
                     Escape(text));
}

std::string Line(const Vector2d& from, const Vector2d& to, std::string_view color, double width,
                 std::string_view attributes = "") {
  return std::format(
      "<path d='M{:.1f} {:.1f}L{:.1f} {:.1f}' stroke='{}' stroke-width='{:g}' {}/>\n", from.x(),
      from.y(), to.x(), to.y(), color, width, attributes);
}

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
  std::string svg;
  const auto add = [&](const std::optional<Panel>& panel, auto draw) {
    if (panel) svg += draw(page.At(panel->start), page.At(panel->end));
  };
  for (const Wall& wall : scene.walls) add(PanelOf(wall), DrawWall);
  for (const Opening& window : scene.windows) add(PanelInWall(window, scene), DrawWindow);
  for (const Opening& door : scene.doors) add(PanelInWall(door, scene), DrawDoor);
  return svg;
}

std::map<std::string, std::string_view> ColorClasses(const Scene& scene) {
  std::map<std::string, std::string_view> colors;
  for (const Box& box : scene.boxes) colors[box.label];
  for (size_t i = 0; auto& [label, color] : colors) color = kClassColors[i++ % kClassColors.size()];
  return colors;
}

std::string DrawBox(const Box& box, std::string_view color, const Page& page) {
  std::string corners;
  for (const Vector2d& corner : Footprint(box)) {
    corners += std::format("{:.1f},{:.1f} ", page.At(corner).x(), page.At(corner).y());
  }
  return std::format(
      "<polygon class='box' points='{}' fill='{}' fill-opacity='.13' stroke='{}' "
      "stroke-width='1.5' stroke-linejoin='round'><title>{}, score {:.2f}, {:.2f} x {:.2f} x "
      "{:.2f} m"
      "</title></polygon>\n",
      corners, color, color, Escape(box.label), box.score, box.size.x(), box.size.y(),
      box.size.z());
}

// As near to `wanted`, above or below, as it can be without covering a label already `placed`.
Vector2d PlaceLabel(std::string_view label, const Vector2d& wanted,
                    std::vector<Eigen::AlignedBox2d>& placed) {
  const Vector2d half(0.31 * kLabelPx * label.size(), 0.55 * kLabelPx);
  Vector2d at = wanted;
  for (const double shift : {0.0, 0.6, -0.6, 1.2, -1.2, 1.8, -1.8, 2.4, -2.4}) {
    const Vector2d tried = wanted + Vector2d(0, shift * kLabelPx);
    const Eigen::AlignedBox2d area(tried - half, tried + half);
    if (std::ranges::none_of(placed, [&](const auto& other) { return other.intersects(area); })) {
      at = tried;
      break;
    }
  }
  placed.emplace_back(at - half, at + half);
  return at;
}

// The white halo is a second text because many renderers ignore `paint-order`.
std::string DrawLabel(std::string_view label, const Vector2d& center, std::string_view color) {
  const Vector2d baseline = center + Vector2d(0, 0.35 * kLabelPx);
  return Text(baseline, label, "fill='#fff' stroke='#fff' stroke-width='3.5' opacity='.85'") +
         Text(baseline, label, absl::StrCat("fill='", color, "'"));
}

// The longest 1, 2 or 5 times a power of ten that fits in `at_most`.
double RoundLength(double at_most) {
  const double power = std::pow(10, std::floor(std::log10(at_most)));
  return power * (at_most >= 5 * power ? 5 : (at_most >= 2 * power ? 2 : 1));
}

std::string DrawFooter(const Page& page) {
  const std::string style = absl::StrCat("font-size='13' fill='", kMuted, "'");
  const Vector2d left(Page::kMarginPx, page.size_px().y() - Page::kMarginPx);
  const double length_m = RoundLength(220 / page.px_per_m());
  const Vector2d right = left + Vector2d(length_m * page.px_per_m(), 0);
  const Vector2d tick(0, 5);
  std::string svg = absl::StrCat(
      Line(left, right, kInk, 1.5, "class='scale'"), Line(left - tick, left + tick, kInk, 1.5),
      Line(right - tick, right + tick, kInk, 1.5),
      Text(right + Vector2d(8, 4.5), absl::StrCat(length_m, " m"), style));

  Vector2d at(page.size_px().x() - Page::kMarginPx - 270, left.y());
  const auto add_key = [&](std::string_view name, auto draw) {
    absl::StrAppend(&svg, draw(at, at + Vector2d(26, 0)),
                    Text(at + Vector2d(36, 4.5), name, style));
    at.x() += 92;
  };
  add_key("wall", DrawWall);
  add_key("door", DrawDoor);
  add_key("window", DrawWindow);
  return svg;
}

}  // namespace

std::string DrawFloorPlan(const Scene& scene, const PointView& points, std::string_view title,
                          std::string_view caption) {
  const Page page(scene, points);
  const auto colors = ColorClasses(scene);
  std::string boxes;
  std::string labels;
  std::vector<Eigen::AlignedBox2d> placed;
  for (const Box& box : scene.boxes) {
    const std::string_view color = colors.at(box.label);
    boxes += DrawBox(box, color, page);
    labels +=
        DrawLabel(box.label, PlaceLabel(box.label, page.At(box.center.head<2>()), placed), color);
  }
  return absl::StrCat(
      std::format("<svg xmlns='http://www.w3.org/2000/svg' width='{0:.0f}' height='{1:.0f}' "
                  "viewBox='0 0 {0:.0f} {1:.0f}' font-family='Helvetica, Arial, sans-serif'>\n"
                  "<rect width='100%' height='100%' fill='#fff'/>\n",
                  page.size_px().x(), page.size_px().y()),
      Text({Page::kMarginPx, 52}, title,
           absl::StrCat("font-size='22' font-weight='bold' fill='", kInk, "'")),
      Text({Page::kMarginPx, 75}, caption, absl::StrCat("font-size='14' fill='", kMuted, "'")),
      DrawStipple(points, page), boxes, DrawLayout(scene, page),
      std::format("<g font-size='{:g}' font-weight='bold' text-anchor='middle' "
                  "stroke-linejoin='round' pointer-events='none'>\n{}</g>\n",
                  kLabelPx, labels),
      DrawFooter(page), "</svg>\n");
}

}  // namespace sope
