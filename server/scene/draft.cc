#include "server/scene/draft.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <span>
#include <utility>

#include "core/geometry.h"
#include "core/transform.h"
#include "server/scene/wall_axes.h"

namespace sope {
namespace {

constexpr double kSamePlaneM = 0.2;
constexpr double kFarthestHostM = 0.5;  // An opening any farther from every wall lies in none.
constexpr double kPartitionM = 0.2;     // How much nearer a wall's other side may seem.
constexpr double kDuplicateIou = 0.5;

// The wall that `center` lies in. A wall for which `expected` holds wins a near thing.
std::optional<int> FindHost(const Eigen::Vector3d& center, std::span<const Wall> walls,
                            const std::function<bool(const Wall&)>& expected) {
  std::optional<int> host;
  double least = kFarthestHostM + kPartitionM;
  for (int i = 0; i < std::ssize(walls); ++i) {
    const Wall& wall = walls[i];
    const double distance = WallAxes(wall).Distance(center);
    const double cost = distance + (expected(wall) ? 0 : kPartitionM);
    const bool same_storey =
        center.z() >= wall.start.z() && center.z() <= wall.start.z() + wall.height;
    if (same_storey && distance <= kFarthestHostM && cost < least) {
      least = cost;
      host = i;
    }
  }
  return host;
}

std::vector<Wall> Detach(std::span<const Opening> openings, std::span<const Wall> named_walls,
                         std::span<const Wall> walls) {
  std::vector<Wall> rectangles;
  for (const Opening& opening : openings) {
    const std::optional<int> host = FindHost(opening.center, walls, [&](const Wall& wall) {
      return opening.wall >= 0 && RunTheSameWay(wall, named_walls[opening.wall]);
    });
    if (!host || opening.width <= 0) continue;
    const WallAxes axes(walls[*host]);
    const double x = axes.Local(opening.center).x();
    const double sill = opening.center.z() - (opening.height / 2);
    rectangles.push_back({.start = axes.At(x - (opening.width / 2), 0, sill),
                          .end = axes.At(x + (opening.width / 2), 0, sill),
                          .height = opening.height,
                          .score = opening.score});
  }
  return rectangles;
}

std::vector<Opening> Attach(std::span<const Wall> rectangles, std::span<const Wall> walls) {
  std::vector<Opening> openings;
  for (const Wall& rectangle : rectangles) {
    const Eigen::Vector3d center =
        (rectangle.start + rectangle.end + Eigen::Vector3d(0, 0, rectangle.height)) / 2;
    const std::optional<int> host =
        FindHost(center, walls, [&](const Wall& wall) { return RunTheSameWay(wall, rectangle); });
    if (!host) continue;
    const WallAxes axes(walls[*host]);
    const double width = std::min(WallAxes(rectangle).length(), axes.length());
    const double x =
        std::max(width / 2, std::min(axes.Local(center).x(), axes.length() - (width / 2)));
    openings.push_back(
        {*host, axes.At(x, 0, center.z()), width, rectangle.height, rectangle.score});
  }
  return openings;
}

bool Duplicates(const Wall& wall, const Wall& better) {
  return RunTheSameWay(wall, better) && SharedLength(wall, better) > WallAxes(wall).length() / 2;
}

bool Duplicates(const Box& box, const Box& better) { return BoxIou(box, better) > kDuplicateIou; }

template <typename Entity>
void KeepBest(std::vector<Entity>& entities) {
  std::ranges::stable_sort(entities, std::greater(), &Entity::score);
  std::vector<Entity> kept;
  for (Entity& entity : entities) {
    const auto repeats = [&](const Entity& better) { return Duplicates(entity, better); };
    if (std::ranges::none_of(kept, repeats)) kept.push_back(std::move(entity));
  }
  entities = std::move(kept);
}

}  // namespace

Draft ToDraft(const Scene& scene) {
  Draft draft = {.walls = scene.walls, .boxes = scene.boxes};
  std::erase_if(draft.walls, [](const Wall& wall) { return !PanelOf(wall); });
  draft.doors = Detach(scene.doors, scene.walls, draft.walls);
  draft.windows = Detach(scene.windows, scene.walls, draft.walls);
  return draft;
}

Scene ToScene(Draft draft) {
  Scene scene = {.walls = std::move(draft.walls), .boxes = std::move(draft.boxes)};
  scene.doors = Attach(draft.doors, scene.walls);
  scene.windows = Attach(draft.windows, scene.walls);
  return scene;
}

Draft Transformed(Draft draft, const Eigen::Affine3d& to_from) {
  for (auto* rectangles : {&draft.walls, &draft.doors, &draft.windows}) {
    *rectangles = Transformed(Scene{.walls = std::move(*rectangles)}, to_from).walls;
    for (Wall& wall : *rectangles) wall.start.z() = wall.end.z() = (wall.start + wall.end).z() / 2;
  }
  draft.boxes = Transformed(Scene{.boxes = std::move(draft.boxes)}, to_from).boxes;
  return draft;
}

bool RunTheSameWay(const Wall& a, const Wall& b) {
  return WallAxes(a).along().dot(WallAxes(b).along()) > 0.5;
}

double SharedLength(const Wall& a, const Wall& b) {
  if (a.start.z() + (a.height / 2) < b.start.z() || b.start.z() + (b.height / 2) < a.start.z()) {
    return 0;
  }
  // The longer has the surer direction.
  const bool a_longer = (a.end - a.start).squaredNorm() > (b.end - b.start).squaredNorm();
  const WallAxes axes(a_longer ? a : b);
  const Eigen::Vector2d start = axes.Local(a_longer ? b.start : a.start);
  const Eigen::Vector2d end = axes.Local(a_longer ? b.end : a.end);
  if (std::max(std::abs(start.y()), std::abs(end.y())) > kSamePlaneM) return 0;
  return std::abs(std::clamp(end.x(), 0.0, axes.length()) -
                  std::clamp(start.x(), 0.0, axes.length()));
}

void DropDuplicates(Draft& draft) {
  for (auto* rectangles : {&draft.walls, &draft.doors, &draft.windows}) KeepBest(*rectangles);
  KeepBest(draft.boxes);
}

}  // namespace sope
