#include "server/cloud/outer_walls.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "server/cloud/axes.h"
#include "server/cloud/quantile.h"
#include "server/cloud/reflection.h"

namespace sope {
namespace {

// Of a scan's facets.
constexpr float kWallShare = 0.01;
constexpr float kMostStreetShare = 0.25;
constexpr int kLeastBeyond = 20;

// Places are told apart to the points' spacing, but no finer than this share of the scan's thinnest
// side, which is 4 cm in a room.
constexpr float kLeastTolerance = 0.015;
// A mirror shows only some of what lies before it. Rooms that were built and furnished as mirror
// images, as in a hotel, are scanned alike.
constexpr float kMostOfOriginal = 0.8;

constexpr float kWallDepth = 2;  // To each side of its plane, in tolerances.

constexpr float kStreetSparseness = 2;  // Its points lie this many times as far apart as a room's.
constexpr float kStreetOverhang = 0.1;  // This share of it lies past the room on both other axes.

float SpacingOf(const Facet& facet) { return std::sqrt(facet.area / facet.points); }

Eigen::AlignedBox3f BoundsOf(std::span<const Facet> facets) {
  Eigen::AlignedBox3f bounds;
  for (const Facet& facet : facets) bounds.extend(facet.center);
  return bounds;
}

// Where walls stand across `normal`, from the outermost in, among facets that are sorted along it.
std::vector<float> FindWalls(std::span<const Facet> facets, const Eigen::Vector3f& normal,
                             float depth) {
  std::vector<float> offsets;
  for (const Facet& facet : facets) {
    if (Facing(facet.normal, normal) > 0) offsets.push_back(facet.center.dot(normal));
  }
  const auto count_near = [&](float offset) {
    return std::ranges::upper_bound(offsets, offset + depth / 2) -
           std::ranges::lower_bound(offsets, offset - depth / 2);
  };
  std::vector<float> walls;
  for (const float offset : offsets) {
    if (count_near(offset) < kWallShare * facets.size()) continue;
    if (walls.empty() || offset > walls.back() + depth) {
      walls.push_back(offset);
    } else if (count_near(offset) > count_near(walls.back())) {
      walls.back() = offset;
    }
  }
  std::ranges::reverse(walls);
  return walls;
}

// Whether less lies beyond the wall at `plane` than in the space of which that would be the image.
bool IsFaint(std::span<const Facet> before, std::span<const Facet> beyond, int axis, float plane) {
  const Eigen::AlignedBox3f image = BoundsOf(beyond);
  const auto originals = std::ranges::count_if(before, [&](const Facet& facet) {
    Eigen::Vector3f mirrored = facet.center;
    mirrored[axis] = 2 * plane - mirrored[axis];
    return image.contains(mirrored);
  });
  return beyond.size() < kMostOfOriginal * originals;
}

// The next room may be thinly scanned too, but it shares this one's floor and ceiling. The view
// through a window fans out past them, and past the side walls.
bool IsStreet(std::span<const Facet> before, std::span<const Facet> beyond, int axis) {
  if (beyond.size() > kMostStreetShare * (before.size() + beyond.size())) return false;
  if (Quantile(beyond, 0.25, SpacingOf) < kStreetSparseness * Quantile(before, 0.5, SpacingOf)) {
    return false;
  }
  const Eigen::AlignedBox3f room = BoundsOf(before);
  const Eigen::Array3f reach = 0.55F * room.sizes();
  Eigen::Array3f overhang = Eigen::Array3f::Zero();
  for (const Facet& facet : beyond) {
    overhang += ((facet.center - room.center()).array().abs() > reach).cast<float>();
  }
  return std::min(overhang[(axis + 1) % 3], overhang[(axis + 2) % 3]) >
         kStreetOverhang * beyond.size();
}

}  // namespace

Premises TrimAtOuterWalls(Premises premises, std::span<const Facet> facets,
                          std::span<const Eigen::Vector3f> points) {
  std::vector<Facet> turned(facets.begin(), facets.end());
  for (Facet& facet : turned) {
    facet.center = premises.axes * facet.center;
    facet.witness = premises.axes * facet.witness;
    facet.normal = premises.axes * facet.normal;
  }
  const float tolerance = std::max(Quantile(turned, 0.5, SpacingOf),
                                   kLeastTolerance * BoundsOf(turned).sizes().minCoeff());
  const float depth = kWallDepth * tolerance;
  // It reads every point, and most scans have no wall that calls for it.
  auto reflections = [&, box = premises.box,
                      made = std::optional<Reflections>()]() mutable -> const Reflections& {
    return made ? *made : made.emplace(points, premises.axes, box, tolerance);
  };

  for (int side = 0; side < 6; ++side) {
    const int axis = side / 2;
    const float sign = side % 2 == 0 ? 1 : -1;
    const Eigen::Vector3f normal = sign * Eigen::Vector3f::Unit(axis);
    const auto offset_of = [&](const Facet& facet) { return facet.center.dot(normal); };
    std::ranges::sort(turned, {}, offset_of);
    for (const float wall : FindWalls(turned, normal, depth)) {
      const auto split = std::ranges::upper_bound(turned, wall + depth, {}, offset_of);
      const std::span<const Facet> before(turned.begin(), split);
      const std::span<const Facet> beyond(split, turned.end());
      if (beyond.size() > before.size()) break;
      if (beyond.size() < kLeastBeyond) continue;
      const bool is_ghost =
          IsFaint(before, beyond, axis, sign * wall) && reflections().Explain(beyond, normal, wall);
      if (!is_ghost && !IsStreet(before, beyond, axis)) continue;
      (sign > 0 ? premises.box.max() : premises.box.min())[axis] = sign * (wall + depth);
      turned.erase(split, turned.end());
      break;
    }
  }
  return premises;
}

}  // namespace sope
