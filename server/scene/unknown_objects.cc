#include "server/scene/unknown_objects.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numbers>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "core/geometry.h"
#include "core/quantile.h"
#include "core/segment2d.h"
#include "server/scene/clusters.h"

namespace sope {
namespace {

using Eigen::Vector3d;
using Eigen::Vector3f;

constexpr float kFloorSearchM = 0.15F;  // Drift bends a floor by this much.
constexpr float kFloorNoiseM = 0.05F;
constexpr double kOverheadM = 2.3;  // Ceilings, beams and ducts would link everything.
constexpr float kLinkSpacings = 2.2F;
constexpr float kLeastLinkM = 0.05F;
constexpr float kLeastPoints = 15;
constexpr double kLowestOnFurnitureM = 0.06;
constexpr double kLowestOnFloorM = 0.15;  // A floor is less even than a table.
constexpr float kMaxScore = 0.5F;         // So that a filter can leave them all out.
constexpr float kHalfScorePoints = 50;
constexpr size_t kMaxObjects = 64;

// The mean distance between neighbouring points of a surface.
float PointSpacing(std::span<const Vector3f> points) {
  constexpr double kVoxelM = 0.25;
  absl::flat_hash_map<std::array<int, 3>, float> voxels;
  for (const Vector3f& point : points) ++voxels[VoxelOf(point, kVoxelM)];
  std::vector<float> counts;
  counts.reserve(voxels.size());
  for (const auto& [voxel, count] : voxels) counts.push_back(count);
  return static_cast<float>(kVoxelM) / std::sqrt(Quantile(counts, 0.6));
}

void MarkFloor(std::span<const Vector3f> points, std::vector<bool>& explained) {
  constexpr double kCellM = 0.4;
  const auto cell_of = [](const Vector3f& point) {
    return VoxelOf({point.x(), point.y(), 0}, kCellM);
  };
  absl::flat_hash_map<std::array<int, 3>, std::vector<float>> heights;
  for (const Vector3f& point : points) {
    if (point.z() < kFloorSearchM) heights[cell_of(point)].push_back(point.z());
  }
  for (auto& [cell, zs] : heights) zs = {Quantile(zs, 0.4)};
  for (size_t i = 0; i < points.size(); ++i) {
    if (points[i].z() > kFloorSearchM + kFloorNoiseM) continue;
    const auto floor = heights.find(cell_of(points[i]));
    const float level = floor == heights.end() ? 0 : std::max(floor->second.front(), 0.0F);
    if (points[i].z() < level + kFloorNoiseM) explained[i] = true;
  }
}

// Marks as thick a layer as the wall's own noise calls for.
void MarkWall(const PointGrid& grid, const Wall& wall, std::vector<bool>& explained) {
  constexpr double kMinNoiseM = 0.06;
  constexpr double kMaxNoiseM = 0.15;
  const Segment2d own(wall);
  std::vector<double> errors = {0};
  grid.ForEachNear(own, kMaxNoiseM, [&](int i, const Eigen::Vector2d& local) {
    if (!explained[i]) errors.push_back(std::abs(local.y()));
  });
  const double noise = std::clamp(4.5 * Quantile(errors, 0.5), kMinNoiseM, kMaxNoiseM);
  const Segment2d line(own.At(-noise), own.At(own.length + noise));
  grid.ForEachNear(line, noise,
                   [&](int i, const Eigen::Vector2d& /*local*/) { explained[i] = true; });
}

Box BoundingBox(std::span<const Vector3f> points, double yaw, float spacing) {
  const Eigen::Matrix3f turn(Eigen::AngleAxisf(static_cast<float>(yaw), Vector3f::UnitZ()));
  Eigen::AlignedBox3f bounds;
  for (const Vector3f& point : points) bounds.extend(turn.transpose() * point);
  return {.label = std::string(kUnknownLabel),
          .center = (turn * bounds.center()).cast<double>(),
          .yaw = yaw,
          .size = (bounds.sizes().array() + (spacing / 2)).cast<double>()};
}

const Wall* NearestTo(const Vector3d& place, std::span<const Wall> walls) {
  const auto nearest = std::ranges::min_element(
      walls, {}, [&](const Wall& wall) { return Segment2d(wall).DistanceTo(place.head<2>()); });
  return nearest == walls.end() ? nullptr : &*nearest;
}

// Whether a wall passes through the box, more than `margin` inside its sides.
bool IsCrossed(const Box& box, std::span<const Wall> walls, double margin) {
  const std::array<Eigen::Vector2d, 4> corners = Footprint(
      {.center = box.center, .yaw = box.yaw, .size = (box.size.array() - (2 * margin)).max(0)});
  return std::ranges::any_of(walls, [&](const Wall& wall) {
    return Segment2d(wall).Crosses({corners[0], corners[2]}) ||
           Segment2d(wall).Crosses({corners[1], corners[3]});
  });
}

// The upright box that is square with the nearest wall, unless a turned one is clearly smaller and
// crosses no wall. The two visible sides of a thing fit a diagonal box just as well as its own.
Box Enclose(std::span<const Vector3f> points, std::span<const Wall> walls, float spacing) {
  constexpr int kAngles = 18;
  constexpr double kClearlySmaller = 0.85;
  const Wall* wall = NearestTo(points.front().cast<double>(), walls);
  const Eigen::Vector2d along =
      wall != nullptr ? Segment2d(*wall).direction : Eigen::Vector2d::UnitX();
  Box best = BoundingBox(points, std::atan2(along.y(), along.x()), spacing);
  const double square = best.yaw;
  double least = kClearlySmaller * best.size.prod();
  for (int i = 1; i < kAngles; ++i) {
    Box box = BoundingBox(points, square + (i * std::numbers::pi / 2 / kAngles), spacing);
    if (box.size.prod() >= least || IsCrossed(box, walls, 0)) continue;
    least = box.size.prod();
    best = std::move(box);
  }
  return best;
}

// Only floor that is on its own side of `wall`, the right, counts.
bool HasFloorAround(const PointGrid& grid, const Box& box, const Segment2d& wall) {
  constexpr float kAroundM = 0.4F;
  Box foot = {.center = box.center, .yaw = box.yaw, .size = box.size};
  foot.center.z() = foot.size.z() = 0;
  int count = 0;
  grid.ForEachNear(foot, kAroundM, [&](int i, const Vector3f& local, float outside) {
    const bool is_floor = outside > kAroundM / 2 && std::abs(local.z()) < kFloorNoiseM;
    if (is_floor && wall.ToLocal(grid.points()[i].cast<double>()).y() < -kFloorNoiseM) ++count;
  });
  return static_cast<float>(count) >= kLeastPoints;
}

double Top(const Box& box) { return box.center.z() + (box.size.z() / 2); }
double Bottom(const Box& box) { return box.center.z() - (box.size.z() / 2); }

// The height of what the box stands on.
std::optional<double> SupportHeight(const Box& box, std::span<const Box> furniture,
                                    const LabelSpace& labels) {
  constexpr double kHiddenM = 0.25;  // A thing's lowest part is often hidden, or too thin to scan.
  constexpr double kOverhangM = 0.03;
  std::optional<double> height;
  if (Bottom(box) < kHiddenM) height = 0;
  for (const Box& other : furniture) {
    // What rises above a seat's box is the rest of its backrest.
    if (labels.Lookup(other.MostSpecificLabel()).seats) continue;
    const Eigen::Vector3d local = PoseOf(other).inverse() * box.center;
    const bool is_over = (local.cwiseAbs() - (other.size / 2)).head<2>().maxCoeff() < kOverhangM;
    if (is_over && Top(other) < box.center.z() && std::abs(Bottom(box) - Top(other)) < kHiddenM) {
      height = std::max(height.value_or(0), Top(other));
    }
  }
  return height;
}

// Whether it is a piece of the building: something that carries on overhead or through a wall, a
// door's leaf, a bulge of a wall, or what lies behind one.
bool IsStructure(const PointGrid& grid, std::span<const Vector3f> points, const Box& box,
                 const FlatScene& scene) {
  constexpr double kLongestM = 3;
  constexpr double kLeafM = 0.6;  // From a doorway to the middle of its open leaf.
  constexpr double kBulgeM = 0.17;
  const bool rises_overhead = Top(box) > kOverheadM - 0.1 && box.size.z() > kOverheadM / 2;
  if (rises_overhead || box.size.head<2>().maxCoeff() > kLongestM) return true;
  if (IsCrossed(box, scene.walls, kBulgeM)) return true;
  const auto distance = [&](const Wall& wall) {
    return Segment2d(wall).DistanceTo(box.center.head<2>());
  };
  const auto is_its_leaf = [&](const Wall& door) {
    return distance(door) < kLeafM && box.size.z() > 0.6 * door.height;
  };
  if (std::ranges::any_of(scene.doors, is_its_leaf)) return true;

  const Wall* nearest = NearestTo(box.center, scene.walls);
  if (nearest == nullptr) return false;
  const Segment2d wall(*nearest);
  // With floor around it, it is in the next room, or the wall was written the other way round.
  if (wall.ToLocal(box.center).y() < 0 && !HasFloorAround(grid, box, wall)) return true;
  const auto depth = [&](const Vector3f& point) {
    return wall.DistanceTo(point.head<2>().cast<double>());
  };
  return Quantile(points, 0.8, depth) < kBulgeM;
}

// Whether it is the fringe of a detected object, whose box was a little too small.
bool Surrounds(const Box& box, const Box& other) {
  const double iou = BoxIou(box, other);
  const double shared = iou / (1 + iou) * (box.size.prod() + other.size.prod());
  return shared > other.size.prod() / 2 && iou > 0.2;
}

}  // namespace

std::vector<Box> FindUnknownObjects(const PointGrid& grid, const FlatScene& scene,
                                    const LabelSpace& labels, std::vector<bool> in_object) {
  if (grid.points().empty()) return {};
  std::vector<bool> explained = std::move(in_object);
  MarkFloor(grid.points(), explained);
  for (const Wall& wall : scene.walls) MarkWall(grid, wall, explained);
  std::vector<Vector3f> rest;
  for (size_t i = 0; i < explained.size(); ++i) {
    if (!explained[i] && grid.points()[i].z() < kOverheadM) rest.push_back(grid.points()[i]);
  }

  const float spacing = PointSpacing(grid.points());
  std::vector<Box> found;
  for (const auto& cluster :
       ExtractClusters(rest, std::max(kLinkSpacings * spacing, kLeastLinkM))) {
    const auto count = static_cast<float>(cluster.size());
    if (count < kLeastPoints) continue;
    Box box = Enclose(cluster, scene.walls, spacing);
    const std::optional<double> support = SupportHeight(box, scene.boxes, labels);
    const auto is_surrounded = [&](const Box& other) { return Surrounds(box, other); };
    if (!support || IsStructure(grid, cluster, box, scene) ||
        std::ranges::any_of(scene.boxes, is_surrounded)) {
      continue;
    }
    const double top = Top(box);
    if (top - *support < (*support > 0 ? kLowestOnFurnitureM : kLowestOnFloorM)) continue;
    box.size.z() = top - *support;
    box.center.z() = (top + *support) / 2;
    box.score = kMaxScore * count / (count + kHalfScorePoints);
    found.push_back(std::move(box));
  }
  std::ranges::stable_sort(found, std::greater(), &Box::score);
  found.resize(std::min(found.size(), kMaxObjects));
  return found;
}

}  // namespace sope
