// Checks doors against the points.
#pragma once

#include <vector>

#include "server/scene/flat_scene.h"
#include "server/scene/point_grid.h"

namespace sope {

// Finds each door's state, and drops those in plain wall, where there is no gap, recess, frame or
// leaf. It adds no door, because a gap in the points may be glass. The doors lie in walls that have
// been fitted, and the floor is at z = 0.
void FitDoors(const PointGrid& grid, std::vector<FlatDoor>& doors);

}  // namespace sope
