#pragma once

#include <vector>

#include "core/scene.h"
#include "server/scene/point_grid.h"

namespace sope {

// Fits each box's faces to its own points, counts its support in voxels of `voxel_m`, and drops
// those that stand in empty space. `on_wall` marks the grid's points that belong to walls.
void FitBoxes(const PointGrid& grid, const std::vector<bool>& on_wall, double voxel_m,
              std::vector<Box>& boxes);

}  // namespace sope
