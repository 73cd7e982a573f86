#pragma once

#include <span>

#include "core/scene.h"
#include "server/scene/point_grid.h"

namespace sope {

// The points that may belong to the building itself: one for each 10 cm voxel, so that a count of
// them measures an area, and none from inside a piece of furniture.
PointGrid StructurePoints(const PointGrid& grid, std::span<const Box> boxes);

}  // namespace sope
