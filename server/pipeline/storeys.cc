#include "server/pipeline/storeys.h"

#include <Eigen/Geometry>
#include <algorithm>
#include <array>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "server/pipeline/tiles.h"

namespace sope {
namespace {

constexpr float kSliceM = 0.1F;
constexpr float kCellM = 0.25F;
constexpr int kMaxSlices = 4096;

// In slices.
constexpr int kLeastStorey = 21;  // From one floor to the next.
constexpr int kHeadHeight = 16;   // Here a room is little but walls.
constexpr int kThickestSlab = 7;  // From a ceiling to the floor above it.

constexpr int kFloorOverWalls = 2;    // A floor covers at least this many times what its walls do.
constexpr int kLeastFloorCells = 64;  // 4 square metres.

// How many cells of the floor plan have a point in each slice or the next. A floor that straddles
// two slices then counts whole.
std::vector<int> AreaByHeight(const Cloud& cloud, const Eigen::AlignedBox3f& bounds) {
  const Eigen::Array3f cell_size(kCellM, kCellM, kSliceM);
  absl::flat_hash_set<std::array<int, 3>> cells;
  for (const CloudPoint& point : cloud) {
    const Eigen::Array3i cell =
        ((point.position - bounds.min()).array() / cell_size).min(kMaxSlices).cast<int>();
    cells.insert({cell.x(), cell.y(), cell.z()});
  }
  std::vector<int> area(kMaxSlices + 1);
  for (const auto& [x, y, z] : cells) {
    ++area[z];
    if (z > 0 && !cells.contains({x, y, z - 1})) ++area[z - 1];
  }
  return area;
}

// The slices that hold floors: wide surfaces with walls standing on them.
std::vector<int> FindFloors(const std::vector<int>& area) {
  std::vector<int> floors;
  for (int z = 0; z + kHeadHeight < std::ssize(area); ++z) {
    const int walls = area[z + kHeadHeight];
    if (area[z] < std::max(kLeastFloorCells, kFloorOverWalls * walls) || walls == 0) continue;
    // That may be the ceiling below. The floor is the slab's top.
    const auto slab = area.begin() + z;
    const int widest = *std::max_element(slab, slab + kThickestSlab);
    int top = kThickestSlab - 1;
    while (2 * slab[top] <= widest) --top;
    floors.push_back(z + top);
    z += std::max(top, kLeastStorey - 1);
  }
  return floors;
}

}  // namespace

std::vector<Cloud> SplitStoreys(Cloud cloud) {
  const Eigen::AlignedBox3f bounds = BoundsOf(cloud).cast<float>();
  std::vector<float> cuts;
  if (!cloud.empty() && bounds.sizes().z() > (kLeastStorey + kHeadHeight) * kSliceM) {
    for (const int floor : FindFloors(AreaByHeight(cloud, bounds))) {
      cuts.push_back(bounds.min().z() + (static_cast<float>(floor - 1) * kSliceM));
    }
  }
  if (!cuts.empty()) cuts.erase(cuts.begin());  // Nothing is under the lowest.

  std::vector<Cloud> storeys(cuts.size() + 1);
  if (cuts.empty()) {
    storeys.front() = std::move(cloud);
    return storeys;
  }
  for (const CloudPoint& point : cloud) {
    storeys[std::ranges::upper_bound(cuts, point.position.z()) - cuts.begin()].push_back(point);
  }
  return storeys;
}

}  // namespace sope
