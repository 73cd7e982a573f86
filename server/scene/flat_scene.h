#pragma once

#include <Eigen/Geometry>
#include <vector>

#include "core/scene.h"

namespace sope {

struct FlatDoor : Wall {
  DoorState state = DoorState::kUnknown;
};

// A scene whose openings are detached from their walls, so that walls can be moved, merged and
// dropped. Each opening is an upright rectangle, stored as a Wall with the direction of its host.
struct FlatScene {
  std::vector<Wall> walls;
  std::vector<FlatDoor> doors;
  std::vector<Wall> windows;
  std::vector<Box> boxes;
};

// If an opening's position disagrees with the wall that it names, the position wins. Walls of no
// length are dropped.
FlatScene DetachOpenings(const Scene& scene);

// Attaches each opening to the wall that it lies in, and drops it if there is none.
Scene AttachOpenings(FlatScene detached);

// Moves each opening into its wall, which may have moved by up to `moved_m`, and drops it if there
// is none.
void MoveOpeningsIntoWalls(FlatScene& detached, double moved_m);

// Transforms every entity. Any that `to_from` tilts is made upright again.
FlatScene Transformed(FlatScene detached, const Eigen::Affine3d& to_from);

// Whether the two face the same way. Those that do not may be the two sides of a partition.
bool HaveSameDirection(const Wall& a, const Wall& b);

// The length of wall that both cover, in metres. It is 0 unless they are nearly coplanar.
double OverlapLength(const Wall& a, const Wall& b);

// Keeps the best-scoring entity of each set that overlaps, and sorts each list by score.
void NonMaxSuppression(FlatScene& detached);

}  // namespace sope
