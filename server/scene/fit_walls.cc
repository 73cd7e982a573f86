#include "server/scene/fit_walls.h"

#include <Eigen/LU>
#include <algorithm>
#include <cmath>
#include <utility>

#include "core/segment2d.h"

namespace sope {
namespace {

// Returns false if the wall stands in empty space.
bool Fit(const PointGrid& grid, const FitWallOptions& options, Wall& wall) {
  const Segment2d line(wall);
  std::vector<Eigen::Vector2d> near;
  grid.ForEachNear(line, options.search_m, [&](int i, const Eigen::Vector2d& local) {
    const double z = grid.points()[i].z() - wall.start.z();  // Neither floor nor ceiling counts.
    if (z > options.search_m && z < wall.height - options.search_m) near.push_back(local);
  });
  if (std::ssize(near) < options.min_points) return false;

  // Iterated least squares on the inliers, for how far each end moves along the normal. A penalty
  // on the difference between the ends keeps a short wall from being turned by the walls that it
  // meets.
  const double stiffness =
      static_cast<double>(near.size()) * std::pow(options.short_wall_m / line.length, 4);
  const Eigen::Matrix2d prior = (options.min_points * Eigen::Matrix2d::Identity()) +
                                (stiffness * Eigen::Matrix2d{{1, -1}, {-1, 1}});
  Eigen::Vector2d shifts = Eigen::Vector2d::Zero();
  const auto weights_at = [&](double x) {
    return Eigen::Vector2d(1 - (x / line.length), x / line.length);
  };
  const auto on_face = [&](const Eigen::Vector2d& local) {
    return std::abs(local.y() - weights_at(local.x()).dot(shifts)) <= options.inlier_m;
  };
  for (int round = 0; round < options.iterations; ++round) {
    Eigen::Matrix2d normal = prior;
    Eigen::Vector2d pull = Eigen::Vector2d::Zero();
    for (const Eigen::Vector2d& local : near) {
      if (!on_face(local)) continue;
      const Eigen::Vector2d weights = weights_at(local.x());
      normal += weights * weights.transpose();
      pull += weights * local.y();
    }
    shifts = normal.inverse() * pull;
  }

  std::vector<bool> seen(static_cast<size_t>(line.length / options.bin_m) + 1);
  for (const Eigen::Vector2d& local : near) {
    if (on_face(local)) seen[static_cast<size_t>(local.x() / options.bin_m)] = true;
  }
  if (static_cast<double>(std::ranges::count(seen, true)) * options.bin_m <
      options.min_seen_share * line.length)
    return false;
  wall.start = line.FromLocal(0, shifts[0], wall.start.z());
  wall.end = line.FromLocal(line.length, shifts[1], wall.end.z());
  return true;
}

}  // namespace

void FitWalls(const PointGrid& grid, std::vector<Wall>& walls, const FitWallOptions& options) {
  std::vector<Wall> fitted;
  for (Wall wall : walls) {
    if (Fit(grid, options, wall)) fitted.push_back(wall);
  }
  walls = std::move(fitted);
}

std::vector<bool> MarkWallPoints(const PointGrid& grid, std::span<const Wall> walls,
                                 const FitWallOptions& options) {
  std::vector<bool> on_wall(grid.points().size());
  for (const Wall& wall : walls) {
    grid.ForEachNear(Segment2d(wall), options.inlier_m,
                     [&](int i, const Eigen::Vector2d&) { on_wall[i] = true; });
  }
  return on_wall;
}

}  // namespace sope
