#include "server/scene/flat_scene.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <span>
#include <utility>

#include "core/geometry.h"
#include "core/segment2d.h"
#include "core/transform.h"

namespace sope {
namespace {

constexpr double kSamePlaneM = 0.2;
constexpr double kFarthestHostM = 0.5;  // An opening any farther from every wall lies in none.
constexpr double kPartitionM = 0.2;     // The cost of choosing an unexpected wall.
constexpr double kDuplicateIou = 0.5;

// Finds the wall that `center` lies in. In a close call, a wall for which `expected` holds wins.
std::optional<int> FindHost(const Eigen::Vector3d& center, std::span<const Wall> walls,
                            const std::function<bool(const Wall&)>& expected) {
  std::optional<int> host;
  double least = kFarthestHostM + kPartitionM;
  for (int i = 0; i < std::ssize(walls); ++i) {
    const Wall& wall = walls[i];
    const double distance = Segment2d(wall).DistanceTo(center.head<2>());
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

void SetState(const Opening& /*window*/, Wall& /*rectangle*/) {}
void SetState(const Opening& door, FlatDoor& rectangle) { rectangle.state = door.state; }
DoorState GetState(const Wall& /*window*/) { return DoorState::kUnknown; }
DoorState GetState(const FlatDoor& door) { return door.state; }

template <typename Rectangle>
std::vector<Rectangle> Detach(std::span<const Opening> openings, std::span<const Wall> named_walls,
                              std::span<const Wall> walls) {
  std::vector<Rectangle> rectangles;
  for (const Opening& opening : openings) {
    const std::optional<int> host = FindHost(opening.center, walls, [&](const Wall& wall) {
      return opening.wall >= 0 && HaveSameDirection(wall, named_walls[opening.wall]);
    });
    if (!host || opening.width <= 0) continue;
    const Segment2d line(walls[*host]);
    const double x = line.ToLocal(opening.center).x();
    const double sill = opening.center.z() - (opening.height / 2);
    const Wall shape = {.start = line.FromLocal(x - (opening.width / 2), 0, sill),
                        .end = line.FromLocal(x + (opening.width / 2), 0, sill),
                        .height = opening.height,
                        .score = opening.score};
    SetState(opening, rectangles.emplace_back(shape));
  }
  return rectangles;
}

template <typename Rectangle>
std::vector<Opening> Attach(const std::vector<Rectangle>& rectangles, std::span<const Wall> walls) {
  std::vector<Opening> openings;
  for (const Rectangle& rectangle : rectangles) {
    const Eigen::Vector3d center =
        (rectangle.start + rectangle.end + Eigen::Vector3d(0, 0, rectangle.height)) / 2;
    const std::optional<int> host = FindHost(
        center, walls, [&](const Wall& wall) { return HaveSameDirection(wall, rectangle); });
    if (!host) continue;
    const Segment2d line(walls[*host]);
    const double width = std::min(Segment2d(rectangle).length, line.length);
    const double x =
        std::max(width / 2, std::min(line.ToLocal(center).x(), line.length - (width / 2)));
    openings.push_back({*host, line.FromLocal(x, 0, center.z()), width, rectangle.height,
                        rectangle.score, GetState(rectangle)});
  }
  return openings;
}

void TransformUpright(const Eigen::Affine3d& to_from, Wall& wall) {
  wall = Transformed(Scene{.walls = {wall}}, to_from).walls.front();
  wall.start.z() = wall.end.z() = (wall.start + wall.end).z() / 2;
}

bool IsDuplicateOf(const Wall& wall, const Wall& better) {
  return HaveSameDirection(wall, better) &&
         OverlapLength(wall, better) > Segment2d(wall).length / 2;
}

bool IsDuplicateOf(const Box& box, const Box& better) {
  return BoxIou(box, better) > kDuplicateIou;
}

template <typename Entity>
void SuppressDuplicates(std::vector<Entity>& entities) {
  std::ranges::stable_sort(entities, std::greater(), &Entity::score);
  std::vector<Entity> kept;
  for (Entity& entity : entities) {
    const auto repeats = [&](const Entity& better) { return IsDuplicateOf(entity, better); };
    if (std::ranges::none_of(kept, repeats)) kept.push_back(std::move(entity));
  }
  entities = std::move(kept);
}

}  // namespace

FlatScene DetachOpenings(const Scene& scene) {
  FlatScene detached = {.walls = scene.walls, .boxes = scene.boxes};
  std::erase_if(detached.walls, [](const Wall& wall) { return !PanelOf(wall); });
  detached.doors = Detach<FlatDoor>(scene.doors, scene.walls, detached.walls);
  detached.windows = Detach<Wall>(scene.windows, scene.walls, detached.walls);
  return detached;
}

Scene AttachOpenings(FlatScene detached) {
  Scene scene = {.walls = std::move(detached.walls), .boxes = std::move(detached.boxes)};
  scene.doors = Attach(detached.doors, scene.walls);
  scene.windows = Attach(detached.windows, scene.walls);
  return scene;
}

void MoveOpeningsIntoWalls(FlatScene& detached, double moved_m) {
  const auto follow_wall = [&](Wall& opening) {
    const Eigen::Vector2d middle = Segment2d(opening).midpoint();
    Eigen::Vector2d shift = Eigen::Vector2d::Zero();
    double least = moved_m;
    for (const Wall& wall : detached.walls) {
      const Segment2d line(wall);
      if (!HaveSameDirection(wall, opening) || line.DistanceTo(middle) >= least) continue;
      least = line.DistanceTo(middle);
      shift = line.At(line.Project(middle)) - middle;
    }
    opening.start.head<2>() += shift;
    opening.end.head<2>() += shift;
  };
  std::ranges::for_each(detached.doors, follow_wall);
  std::ranges::for_each(detached.windows, follow_wall);
  detached = DetachOpenings(AttachOpenings(std::move(detached)));
}

FlatScene Transformed(FlatScene detached, const Eigen::Affine3d& to_from) {
  for (Wall& wall : detached.walls) TransformUpright(to_from, wall);
  for (Wall& door : detached.doors) TransformUpright(to_from, door);
  for (Wall& window : detached.windows) TransformUpright(to_from, window);
  detached.boxes = Transformed(Scene{.boxes = std::move(detached.boxes)}, to_from).boxes;
  return detached;
}

bool HaveSameDirection(const Wall& a, const Wall& b) {
  const Segment2d first(a);
  const Segment2d second(b);
  return first.length > 0 && second.length > 0 && first.direction.dot(second.direction) > 0.5;
}

double OverlapLength(const Wall& a, const Wall& b) {
  if (a.start.z() + (a.height / 2) < b.start.z() || b.start.z() + (b.height / 2) < a.start.z()) {
    return 0;
  }
  // The longer wall's direction is the more reliable.
  const bool a_longer = (a.end - a.start).squaredNorm() > (b.end - b.start).squaredNorm();
  const Segment2d line(a_longer ? a : b);
  const Eigen::Vector2d start = line.ToLocal(a_longer ? b.start : a.start);
  const Eigen::Vector2d end = line.ToLocal(a_longer ? b.end : a.end);
  if (std::max(std::abs(start.y()), std::abs(end.y())) > kSamePlaneM) return 0;
  return std::abs(std::clamp(end.x(), 0.0, line.length) - std::clamp(start.x(), 0.0, line.length));
}

void NonMaxSuppression(FlatScene& detached) {
  SuppressDuplicates(detached.walls);
  SuppressDuplicates(detached.doors);
  SuppressDuplicates(detached.windows);
  SuppressDuplicates(detached.boxes);
}

}  // namespace sope
