// Checks doors against the points.
#pragma once

#include <span>
#include <vector>

#include "server/scene/flat_scene.h"
#include "server/scene/point_grid.h"

namespace sope {

// Finds each door's state, and drops those in plain wall, where there is no gap, recess, frame or
// leaf. It adds a door wherever the floor runs through a gap in a wall. The doors lie in `walls`,
// which have been fitted, and the floor is at z = 0.
void FitDoors(const PointGrid& grid, std::span<const Wall> walls, std::vector<FlatDoor>& doors);

}  // namespace sope
