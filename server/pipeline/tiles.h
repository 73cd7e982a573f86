// Cuts a storey into parts that the model can read whole.
#pragma once

#include <Eigen/Geometry>
#include <array>
#include <limits>
#include <optional>
#include <vector>

#include "server/cloud/cloud.h"

namespace sope {

inline constexpr double kMaxTileM = 12;  // What sope-mini was trained on.

struct Tile {
  Cloud cloud;  // The points over `core`, and beyond it where a cut may have passed through things.
  // The part of the floor plan that the tile answers for. Cores cover the plane without overlap.
  Eigen::AlignedBox2d core = {Eigen::Vector2d::Constant(-std::numeric_limits<double>::infinity()),
                              Eigen::Vector2d::Constant(std::numeric_limits<double>::infinity())};
};

Eigen::AlignedBox3d BoundsOf(const Cloud& cloud);
Cloud Moved(Cloud cloud, const Eigen::Affine3d& to_from);

// Tiles that are at most kMaxTileM a side. A storey that is no larger is one tile. Cuts follow gaps
// and walls where there are any.
std::vector<Tile> CutIntoTiles(Cloud storey);

// The tile's two halves, or none if it is too small to cut.
std::optional<std::array<Tile, 2>> Halve(const Tile& tile);

}  // namespace sope
