// Fits detected walls to the points.
#pragma once

#include <span>
#include <vector>

#include "core/scene.h"
#include "server/scene/point_grid.h"

namespace sope {

struct FitWallOptions {
  double search_m = 0.15;  // The model's walls lie this near to the true ones.
  double inlier_m = 0.05;  // A scanned wall's points lie this near to its plane.
  int min_points = 10;
  int iterations = 3;
  double short_wall_m = 1;  // A shorter wall is moved, but hardly turned.
  // A wall is divided into bins along its length, and this share of them must hold a point.
  double bin_m = 0.2;
  double min_seen_share = 0.4;
};

// Moves each wall onto the plane of the points near it, and drops those that stand in empty space.
void FitWalls(const PointGrid& grid, std::vector<Wall>& walls, const FitWallOptions& options = {});

// For each of the grid's points, whether it is on the face of a wall.
std::vector<bool> MarkWallPoints(const PointGrid& grid, std::span<const Wall> walls,
                                 const FitWallOptions& options = {});

}  // namespace sope
