#pragma once

#include "core/label_space.h"
#include "core/point_view.h"
#include "server/scene/flat_scene.h"

namespace sope {

struct RefineOptions {
  double voxel_m = 0.05;         // A box's support is counted in voxels of this size.
  bool unknown_objects = false;  // Whether to box the points that are left over.
  LabelSpace labels;
};

// Fits the layout and the boxes to the points that they were read from, and drops what stands in
// empty space. `points` are finite, in metres with z up, and of one storey, whose floor is at z =
// 0.
FlatScene Refine(FlatScene detached, const PointView& points, const RefineOptions& options = {});

}  // namespace sope
