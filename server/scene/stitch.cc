#include "server/scene/stitch.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>
#include <vector>

#include "core/segment2d.h"
#include "server/scene/outline.h"

namespace sope {
namespace {

// Liang-Barsky clipping of the wall to `area`. A stub that only just crosses the seam is dropped.
std::optional<Wall> Clip(Wall wall, const Eigen::AlignedBox2d& area, double seam_m) {
  const Eigen::Vector3d run = wall.end - wall.start;
  double first = 0;
  double last = 1;
  for (int axis = 0; axis < 2; ++axis) {
    const double to_min = area.min()[axis] - wall.start[axis];
    const double to_max = area.max()[axis] - wall.start[axis];
    if (run[axis] == 0) {
      if (to_min > 0 || to_max < 0) return std::nullopt;
      continue;
    }
    first = std::max(first, std::min(to_min / run[axis], to_max / run[axis]));
    last = std::min(last, std::max(to_min / run[axis], to_max / run[axis]));
  }
  if (first == 0 && last == 1) return wall;
  if ((last - first) * run.norm() <= 2 * seam_m) return std::nullopt;
  wall.end = wall.start + (last * run);
  wall.start += first * run;
  return wall;
}

// Appends `wall`, merged with any of the first `earlier` walls that it continues.
void Join(Wall wall, double seam_m, size_t& earlier, std::vector<Wall>& walls) {
  for (size_t i = earlier; i-- > 0;) {
    const Wall& other = walls[i];
    if (!HaveSameDirection(wall, other) || OverlapLength(wall, other) < seam_m) continue;
    const Segment2d line(wall);
    const double bottom = (wall.start.z() + other.start.z()) / 2;
    if (line.ToLocal(other.start).x() < 0) wall.start = other.start;
    if (line.ToLocal(other.end).x() > line.length) wall.end = other.end;
    wall.start.z() = wall.end.z() = bottom;
    wall.height = std::max(wall.height, other.height);
    wall.score = std::max(wall.score, other.score);
    walls.erase(walls.begin() + static_cast<ptrdiff_t>(i));
    --earlier;
  }
  walls.push_back(wall);
}

}  // namespace

Scene StitchTiles(std::span<const TileScene> tiles, const StitchOptions& options) {
  const double seam_m = options.seam_m;
  FlatScene whole;
  for (const auto& [core, detached] : tiles) {
    const Eigen::AlignedBox2d area(core.min().array() - seam_m, core.max().array() + seam_m);
    size_t from_other_tiles = whole.walls.size();
    for (const Wall& wall : detached.walls) {
      if (const std::optional<Wall> part = Clip(wall, area, seam_m)) {
        Join(*part, seam_m, from_other_tiles, whole.walls);
      }
    }
    const auto is_here = [&](const Wall& opening) {
      return area.contains(Segment2d(opening).midpoint());
    };
    std::ranges::copy_if(detached.doors, std::back_inserter(whole.doors), is_here);
    std::ranges::copy_if(detached.windows, std::back_inserter(whole.windows), is_here);
    for (const Box& box : detached.boxes) {
      if (area.contains(box.center.head<2>())) whole.boxes.push_back(box);
    }
  }
  NonMaxSuppression(whole);
  CloseCorners(whole.walls);
  TrimCrossingWalls(whole.walls);
  return AttachOpenings(std::move(whole));
}

}  // namespace sope
