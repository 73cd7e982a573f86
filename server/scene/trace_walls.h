#pragma once

#include <vector>

#include "core/scene.h"
#include "server/scene/point_grid.h"

namespace sope {

// Completes an outline: from each end that meets no other wall, it follows any plane that stands as
// high as the walls do. `structure` is from StructurePoints(), with the floor at z = 0.
void TraceWalls(const PointGrid& structure, std::vector<Wall>& walls);

}  // namespace sope
