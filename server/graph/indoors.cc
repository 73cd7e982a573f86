#include "server/graph/indoors.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "server/graph/grid_algorithms.h"

namespace sope {
namespace {

using Eigen::Vector2d;

constexpr float kBridgeCells = 0.55 / kGridCellM;  // Half of the widest gap that is bridged.

// Casts rays inward from each wall. Floor that was not scanned is indoors if rays from two
// differently oriented walls meet on it.
void AddFloorBetweenWalls(const StoreyPlan& plan, const Mask& walls, Mask& floor) {
  constexpr int kFarthestCells = 6 / kGridCellM;
  const SparseGrid& grid = plan.grid;
  Layer<int> first_faces(grid.size(), -1);
  for (int i = 0; i < std::ssize(plan.faces); ++i) {
    const Segment2d& face = plan.faces[i];
    // A ray from every fourth cell will do, as the gaps between them are bridged.
    const int rays = std::min<double>(face.length / kGridCellM, grid.width() + grid.height());
    for (int ray = 2; ray < rays; ray += 4) {
      const Segment2d sight_line(face.At(ray * kGridCellM),
                                 face.At(ray * kGridCellM) + LeftNormal(face.direction));
      for (int step = 2; step < kFarthestCells; ++step) {
        const int cell = grid.CellAt(sight_line.At(step * kGridCellM));
        if (cell < 0 || walls[cell] != 0) break;
        const auto is_faced = [&](Offset offset) {
          const int near = grid.Neighbor(cell, offset);
          return near >= 0 && first_faces[near] >= 0 &&
                 plan.faces[first_faces[near]].direction.dot(face.direction) < 0.5;
        };
        if (is_faced({0, 0}) || std::ranges::any_of(kNeighbors4, is_faced)) floor[cell] = 1;
        if (first_faces[cell] < 0) first_faces[cell] = i;
      }
    }
  }
}

}  // namespace

Mask RasterizeWalls(const StoreyPlan& plan) {
  Mask walls(plan.grid.size());
  for (const Segment2d& face : plan.faces) {
    plan.grid.ForEachNear(face, kHalfDiagonalCells * kGridCellM,
                          [&](int cell, const Vector2d&) { walls[cell] = 1; });
  }
  return walls;
}

// Far from the scanner a floor leaves only scan lines, and a wall leaves scattered cells with
// several points in each. Both count as scanned.
Mask FindScanned(const StoreyPlan& plan) {
  constexpr int kMinAround = 4;
  constexpr int kMinSlices = 3;
  const Mask any = plan.grid.Where([&](int cell) {
    return plan.space[cell] == Space::kFree || plan.columns[cell].Has(~PointColumn::kBelowFloor);
  });
  const Layer<uint8_t> around = BoxSum5x5(plan.grid, any);
  return plan.grid.Where([&](int cell) {
    return (any[cell] != 0 && around[cell] >= kMinAround) ||
           std::popcount(plan.columns[cell].slices) >= kMinSlices;
  });
}

Mask FindIndoors(const StoreyPlan& plan, std::span<const ObjectNode> objects, const Mask& walls,
                 const Mask& scanned) {
  const SparseGrid& grid = plan.grid;
  Mask anything = grid.Where([&](int cell) { return (walls[cell] | scanned[cell]) != 0; });
  AddFloorBetweenWalls(plan, walls, anything);
  for (const int i : plan.objects) {
    if (objects[i].added || objects[i].box.label == kUnknownLabel) continue;
    grid.ForEachNear(OrientedRect(objects[i].box), 0,
                     [&](int cell, const Vector2d&) { anything[cell] = 1; });
  }
  const Layer<float> to_anything = DistanceTransform(grid, anything);
  const Mask border = grid.Border(SparseGrid::kOutside);
  Layer<int> outdoors(grid.size());
  for (int cell = 0; cell < grid.size(); ++cell) outdoors[cell] = border[cell] != 0 ? 0 : -1;
  FloodFill(grid, outdoors, grid.Where([&](int cell) { return to_anything[cell] > kBridgeCells; }),
            std::numeric_limits<int>::max());
  const Layer<float> depth =
      DistanceTransform(grid, grid.Where([&](int cell) { return outdoors[cell] == 0; }));
  const Mask hole_border = grid.Border(SparseGrid::kEnclosed);
  return grid.Where([&](int cell) {
    return depth[cell] > kBridgeCells && walls[cell] == 0 && hole_border[cell] == 0 &&
           plan.open_to_below[cell] == 0;
  });
}

}  // namespace sope
