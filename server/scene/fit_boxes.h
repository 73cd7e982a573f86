// Fits detected boxes to the points.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/label_space.h"
#include "core/scene.h"
#include "server/scene/point_grid.h"

namespace sope {

struct FitBoxOptions {
  float reach_m = 0.08F;        // How far outside the model's box its object's points may lie.
  float floor_m = 0.08F;        // A scanned floor's points lie this near to its level.
  float outlier_share = 0.01F;  // This share of a box's points is left outside each face.
  double min_size_m = 0.05;
  int min_points = 10;
};

// Fits each box's faces to its own points, and drops those that stand in empty space. `walls` have
// been fitted already. Returns, for each of the grid's points, whether it belongs to a box.
std::vector<bool> FitBoxes(const PointGrid& grid, std::span<const Wall> walls,
                           const LabelSpace& labels, std::vector<Box>& boxes,
                           const FitBoxOptions& options = {});

// The occupied voxels inside the box.
int64_t CountVoxels(const PointGrid& grid, const Box& box, double voxel_m);

}  // namespace sope
