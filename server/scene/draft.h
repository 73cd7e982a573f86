#pragma once

#include <Eigen/Geometry>
#include <vector>

#include "core/scene.h"

namespace sope {

// A scene that is being worked on. Its openings are upright rectangles like its walls, which run
// the way their wall does but do not name it, so that walls can move, merge and go.
struct Draft {
  std::vector<Wall> walls;
  std::vector<Wall> doors;
  std::vector<Wall> windows;
  std::vector<Box> boxes;
};

// An opening's position is believed over the wall that it names. Walls of no length are dropped.
Draft ToDraft(const Scene& scene);

// Sets each opening into the wall that it lies in, and drops it if there is none.
Scene ToScene(Draft draft);

// As for a scene. What `to_from` tilts is stood up again.
Draft Transformed(Draft draft, const Eigen::Affine3d& to_from);

// Whether the two face the same way. Those that do not may be the two sides of a partition.
bool RunTheSameWay(const Wall& a, const Wall& b);

// How much of one stretch of wall both cover, in metres. 0 unless they lie in nearly one plane.
double SharedLength(const Wall& a, const Wall& b);

// Of entities that fill one place, keeps the one with the best score. Sorts each list by score.
void DropDuplicates(Draft& draft);

}  // namespace sope
