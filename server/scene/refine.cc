#include "server/scene/refine.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "server/scene/fit_boxes.h"
#include "server/scene/fit_doors.h"
#include "server/scene/fit_walls.h"
#include "server/scene/outline.h"
#include "server/scene/point_grid.h"
#include "server/scene/snap_walls.h"
#include "server/scene/structure_points.h"
#include "server/scene/trace_walls.h"
#include "server/scene/unknown_objects.h"

namespace sope {
namespace {

constexpr double kMovedM = 1;  // Snapping may have moved a wall nearly this far.

void RefineLayout(const PointGrid& grid, FlatScene& scene) {
  const PointGrid structure = StructurePoints(grid, scene.boxes);
  SnapWalls(structure, scene.walls);
  FitWalls(grid, scene.walls);
  RemoveDoubledWalls(scene.walls);
  CloseCorners(scene.walls, kMovedM);
  TraceWalls(structure, scene.walls);
  RemoveDoubledWalls(scene.walls);
  CloseCorners(scene.walls, kMovedM);
  MoveOpeningsIntoWalls(scene, kMovedM);
  NonMaxSuppression(scene);
  FitDoors(grid, scene.doors);
}

}  // namespace

FlatScene Refine(FlatScene detached, const PointView& points, const RefineOptions& options) {
  const PointGrid grid(points);
  RefineLayout(grid, detached);
  std::vector<bool> in_object = FitBoxes(grid, detached.walls, options.labels, detached.boxes);
  if (options.unknown_objects) {
    std::ranges::move(FindUnknownObjects(grid, detached, options.labels, std::move(in_object)),
                      std::back_inserter(detached.boxes));
  }
  for (Box& box : detached.boxes) box.support = CountVoxels(grid, box, options.voxel_m);
  return detached;
}

}  // namespace sope
