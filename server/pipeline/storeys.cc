#include "server/pipeline/storeys.h"

#include <Eigen/Geometry>
#include <algorithm>
#include <cstdint>
#include <utility>

#include "absl/container/flat_hash_set.h"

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

Eigen::Vector3f PositionOf(const Eigen::Vector3f& position) { return position; }
Eigen::Vector3f PositionOf(const CloudPoint& point) { return point.position; }

// How many cells of the floor plan have a point in each slice or the next. A floor that straddles
// two slices then counts whole.
template <typename Point>
std::vector<int> AreaByHeight(const std::vector<Point>& points, const Eigen::AlignedBox3f& bounds) {
  const Eigen::Array3f cell_size(kCellM, kCellM, kSliceM);
  constexpr int64_t kSide = kMaxSlices + 1;
  absl::flat_hash_set<int64_t> cells;  // Numbered with height last, so the one below is one less.
  for (const Point& point : points) {
    const Eigen::Array3i cell = ((PositionOf(point) - bounds.min()).array() / cell_size)
                                    .min(kMaxSlices)
                                    .template cast<int>();
    cells.insert((((cell.x() * kSide) + cell.y()) * kSide) + cell.z());
  }
  std::vector<int> area(kSide);
  for (const int64_t cell : cells) {
    const int64_t z = cell % kSide;
    ++area[z];
    if (z > 0 && !cells.contains(cell - 1)) ++area[z - 1];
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

template <typename Point>
std::vector<std::vector<Point>> Split(std::vector<Point> points) {
  Eigen::AlignedBox3f bounds;
  for (const Point& point : points) bounds.extend(PositionOf(point));
  std::vector<float> cuts;
  if (!points.empty() && bounds.sizes().z() > (kLeastStorey + kHeadHeight) * kSliceM) {
    for (const int floor : FindFloors(AreaByHeight(points, bounds))) {
      cuts.push_back(bounds.min().z() + (static_cast<float>(floor - 1) * kSliceM));
    }
  }
  if (!cuts.empty()) cuts.erase(cuts.begin());  // Nothing is under the lowest.

  std::vector<std::vector<Point>> storeys(cuts.size() + 1);
  if (cuts.empty()) {
    storeys.front() = std::move(points);
    return storeys;
  }
  for (const Point& point : points) {
    storeys[std::ranges::upper_bound(cuts, PositionOf(point).z()) - cuts.begin()].push_back(point);
  }
  return storeys;
}

}  // namespace

std::vector<Cloud> SplitStoreys(Cloud cloud) { return Split(std::move(cloud)); }

std::vector<std::vector<Eigen::Vector3f>> SplitStoreys(std::vector<Eigen::Vector3f> positions) {
  return Split(std::move(positions));
}

}  // namespace sope
