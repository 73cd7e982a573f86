#pragma once

#include <Eigen/Geometry>
#include <span>

#include "server/scene/draft.h"

namespace sope {

// What was found in one tile of a scan.
struct Patch {
  // The part of the floor plan that the tile answers for. Its points reach beyond, so that things
  // at the edge are seen whole. The cores of a storey's tiles do not overlap, and may be unbounded.
  Eigen::AlignedBox2d core;
  Draft draft;
};

// One scene from its tiles: each thing once, walls joined across the seams, corners closed and
// openings set into their walls.
Scene Stitch(std::span<const Patch> patches);

}  // namespace sope
