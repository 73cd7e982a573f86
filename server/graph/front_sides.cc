#include "server/graph/front_sides.h"

#include <algorithm>
#include <optional>

namespace sope {
namespace {

using Eigen::Vector2d;

constexpr double kOblong = 1.3;  // A side that is this many times its neighbour is the long one.

int Opposite(int side) { return (side + 2) % 4; }

// Keeps the sides that pass the test, or all of them if none does.
template <typename Test>
Sides FilterOrKeep(Sides sides, Test passes) {
  Sides kept;
  for (int side = 0; side < 4; ++side) kept[side] = sides[side] && passes(side);
  return kept.any() ? kept : sides;
}

// Finds the side opposite the points near the box's top. Cells whose points continue above the box
// are walls, and are ignored.
std::optional<int> AwayFromBackrest(const StoreyPlan& plan, const Box& box) {
  constexpr int kMinCells = 4;
  constexpr double kMinOffset = 0.2;
  const OrientedRect footprint(box);
  const double top = TopOf(box) - plan.level;
  const uint64_t upper = PointColumn::Between(top - (box.size.z() / 6), top);
  const uint64_t above = PointColumn::Between(top + 0.15, top + 0.6);
  Vector2d sum = Vector2d::Zero();
  int cells = 0;
  plan.grid.ForEachNear(footprint, 0, [&](int cell, const Vector2d& center) {
    if (!plan.columns[cell].Has(upper) || plan.columns[cell].Has(above)) return;
    sum += footprint.ToLocal(center).cwiseQuotient(footprint.half);
    ++cells;
  });
  const int axis = std::abs(sum.x()) > std::abs(sum.y()) ? 0 : 1;
  const bool clear = cells >= kMinCells && std::abs(sum[axis]) >= kMinOffset * cells &&
                     std::abs(sum[axis]) >= 1.5 * std::abs(sum[1 - axis]);
  if (!clear) return std::nullopt;
  return sum[axis] > 0 ? Opposite(axis) : axis;
}

// Whether the floor before a side was seen, and is mostly empty.
bool IsOpen(const StoreyPlan& plan, const OrientedRect& footprint, int side) {
  constexpr double kDepthM = 0.4;
  int cells = 0;
  int free = 0;
  plan.grid.ForEachNear(footprint.StripInFrontOf(side, kDepthM), 0, [&](int cell, const Vector2d&) {
    ++cells;
    if (plan.space[cell] == Space::kFree) ++free;
  });
  return 3 * free > cells;
}

// Whether a wall passes between the middle of the object and the space before this side.
bool IsThroughWall(const StoreyPlan& plan, const OrientedRect& footprint, int side) {
  constexpr double kBeforeM = 0.15;
  constexpr double kSunkM = 0.03;  // A thin object may seem to be in the wall that it hangs on.
  const Vector2d normal = footprint.OutwardNormal(side);
  const Segment2d ray(footprint.center + (kSunkM * normal),
                      footprint.Side(side).midpoint() + (kBeforeM * normal));
  return std::ranges::any_of(plan.face_index.Query(ray.bounds()),
                             [&](int face) { return ray.Crosses(plan.faces[face]); });
}

}  // namespace

std::vector<int> FacesAgainst(const StoreyPlan& plan, const Segment2d& side) {
  constexpr double kMaxGapM = 0.2;
  std::vector<int> faces = plan.face_index.Query(Inflated(side.bounds(), kMaxGapM));
  std::erase_if(faces, [&](int i) {
    const Segment2d& face = plan.faces[i];
    return !face.IsParallelTo(side, 20) ||
           std::abs(face.SignedDistance(side.midpoint())) > kMaxGapM ||
           side.Overlap(face) < std::min(side.length, face.length) / 2;
  });
  return faces;
}

Sides FindFronts(const StoreyPlan& plan, const Box& box, FrontCue cue) {
  if (cue == FrontCue::kNone) return {};
  const OrientedRect footprint(box);
  const auto length = [&](int side) { return footprint.half[1 - (side % 2)]; };
  Sides sides = Sides().set();
  if (cue == FrontCue::kHeadboard) {
    sides = FilterOrKeep(sides, [&](int side) { return length(side) < length(side + 1); });
  }
  for (int side = 0; side < 4; ++side) {
    if (IsThroughWall(plan, footprint, side)) sides.reset(side);
  }
  if (cue != FrontCue::kWall) {
    const std::optional<int> side = AwayFromBackrest(plan, box);
    if (side && sides[*side]) return Sides().set(*side);
  }

  Sides walled;
  for (int side = 0; side < 4; ++side) {
    walled[side] = !FacesAgainst(plan, footprint.Side(side)).empty();
  }
  // Both sides of a thin object are close to its wall, and the nearer one is its back.
  for (int side = 0; side < 2; ++side) {
    if (!walled[side] || !walled[Opposite(side)]) continue;
    const auto gap = [&](int of) {
      const Segment2d& face = plan.faces[FacesAgainst(plan, footprint.Side(of)).front()];
      return std::abs(face.SignedDistance(footprint.Side(of).midpoint()));
    };
    if (length(side + 1) < 0.1)
      walled.reset(gap(side) > gap(Opposite(side)) ? side : Opposite(side));
  }
  sides = FilterOrKeep(sides, [&](int side) { return !walled[side]; });
  if (cue == FrontCue::kWall) {
    sides =
        FilterOrKeep(sides, [&](int side) { return length(side) > kOblong * length(side + 1); });
  }
  sides = FilterOrKeep(sides, [&](int side) { return walled[Opposite(side)]; });
  if (cue != FrontCue::kWall) return sides;
  return FilterOrKeep(sides, [&](int side) { return IsOpen(plan, footprint, side); });
}

}  // namespace sope
