#include "server/graph/room_segmentation.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "server/graph/grid_algorithms.h"
#include "server/graph/indoors.h"
#include "server/graph/watershed.h"

namespace sope {
namespace {

using Eigen::Vector2d;

constexpr int kSliverCells = 3;  // Half of the width that is too thin for floor.

// Marks tall cells that may be walls which the layout lacks. Furniture and open doors are excluded.
Mask FindUndetectedWalls(const StoreyPlan& plan, std::span<const ObjectNode> objects) {
  constexpr double kBoxErrorM = 0.15;
  constexpr double kWidestLeafM = 1;
  Mask undetected = plan.tall;
  for (const int i : plan.objects) {
    if (objects[i].box.label == kUnknownLabel) continue;  // It may be a piece of such a wall.
    plan.grid.ForEachNear(OrientedRect(objects[i].box), kBoxErrorM,
                          [&](int cell, const Vector2d&) { undetected[cell] = 0; });
  }
  for (const Segment2d& door : plan.doors) {
    plan.grid.ForEachNear(door, std::min(door.length, kWidestLeafM) + kBoxErrorM,
                          [&](int cell, const Vector2d&) { undetected[cell] = 0; });
  }
  return undetected;
}

// A region with free floor is a room, and absorbs neighbours that have none, such as the inside of
// a wardrobe. Of the rest, those with enough points are rooms whose floor is hidden. A large region
// with almost no points is a courtyard or a room that nobody entered, and gets no label.
Layer<int> MergeRegionsIntoRooms(const WatershedRegions& watershed, const StoreyPlan& plan,
                                 const Mask& scanned, const Mask& indoors) {
  static constexpr double kMinFloorM2 = 0.4;
  static constexpr double kMinScannedM2 = 1;
  static constexpr double kMinScannedShare = 0.1;
  static constexpr double kLargestClosetM2 = 4;
  struct Areas {
    [[nodiscard]] bool has_floor() const { return floor >= kMinFloorM2; }
    [[nodiscard]] bool has_points() const {
      return scanned >= std::max(kMinScannedM2, kMinScannedShare * whole);
    }
    [[nodiscard]] bool is_void() const {
      return whole > kLargestClosetM2 && !has_floor() && !has_points();
    }

    double whole = 0;
    double floor = 0;
    double scanned = 0;
  };
  const int cells = plan.grid.size();
  std::vector<Areas> areas(watershed.peaks.size());
  for (int cell = 0; cell < cells; ++cell) {
    if (watershed.labels[cell] < 0) continue;
    Areas& own = areas[watershed.labels[cell]];
    own.whole += kCellM2;
    if (plan.space[cell] == Space::kFree) own.floor += kCellM2;
    if (scanned[cell] != 0) own.scanned += kCellM2;
  }
  const Layer<float> to_edge =
      DistanceTransform(plan.grid, plan.grid.Where([&](int cell) { return indoors[cell] == 0; }));
  const Mask roomy = plan.grid.Where([&](int cell) { return to_edge[cell] > kSliverCells; });
  Layer<int> labels(cells, -1);
  const auto grow = [&](auto is_seed) {
    bool any = false;
    for (int cell = 0; cell < cells; ++cell) {
      const int region = watershed.labels[cell];
      if (labels[cell] >= 0 || region < 0 || !is_seed(areas[region])) continue;
      labels[cell] = region;
      any = true;
    }
    if (any) FloodFill(plan.grid, labels, roomy, std::numeric_limits<int>::max());
  };
  grow([](const Areas& region) { return region.has_floor() || region.is_void(); });
  grow([](const Areas& region) { return region.has_points(); });
  FloodFill(plan.grid, labels, indoors, kSliverCells + 1, kNeighbors8);
  for (int& label : labels) label = label >= 0 && areas[label].is_void() ? -1 : label;
  return labels;
}

}  // namespace

RoomSegmentation SegmentRooms(const StoreyPlan& plan, std::span<const ObjectNode> objects) {
  Mask walls = RasterizeWalls(plan);
  const Mask scanned = FindScanned(plan);
  const Mask indoors = FindIndoors(plan, objects, walls, scanned);
  const Mask undetected = FindUndetectedWalls(plan, objects);
  const SparseGrid& grid = plan.grid;
  const Mask edges =
      grid.Where([&](int cell) { return indoors[cell] == 0 || undetected[cell] != 0; });
  const WatershedRegions watershed = Watershed(grid, DistanceTransform(grid, edges), kSliverCells);
  return {MergeRegionsIntoRooms(watershed, plan, scanned, indoors), watershed.peaks,
          std::move(walls)};
}

}  // namespace sope
