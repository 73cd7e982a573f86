// Chooses the plane that each wall stands on. Where a beam, a door leaf or the front of a cupboard
// offers a second plane, the model may take that one, or draw a wall from one plane to the other.
#pragma once

#include <vector>

#include "core/scene.h"
#include "server/scene/point_grid.h"

namespace sope {

// Moves each wall onto the outermost plane near it that the points support. `structure` is from
// StructurePoints(), with the floor at z = 0.
void SnapWalls(const PointGrid& structure, std::vector<Wall>& walls);

}  // namespace sope
