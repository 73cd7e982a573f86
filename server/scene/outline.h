// Makes a set of walls one consistent outline.
#pragma once

#include <vector>

#include "core/scene.h"

namespace sope {

// Joins walls that overlap on one plane, and keeps one of any two that stand one behind the other
// and face the same way, unless a third wall between them faces the other way.
void RemoveDoubledWalls(std::vector<Wall>& walls);

// Makes walls whose ends are within `reach_m` of a corner meet there exactly, without turning
// either. Beyond 0.3 m, only walls that run head to tail are joined.
void CloseCorners(std::vector<Wall>& walls, double reach_m = 0.3);

// Where two walls cross, the one that overshoots less is cut back to the other, by at most 1 m.
void TrimCrossingWalls(std::vector<Wall>& walls);

}  // namespace sope
