// Tells the top of a table or a cabinet from what lies on it.
#pragma once

#include <Eigen/Core>
#include <optional>

#include "core/scene.h"
#include "server/scene/point_grid.h"

namespace sope {

// A nearly level plane, in a box's own frame.
struct TopSurface {
  [[nodiscard]] float HeightAbove(const Eigen::Vector3f& local) const {
    return local.z() - plane.dot(local.head<2>().homogeneous());
  }

  Eigen::Vector3f plane;  // Its z is this times (x, y, 1).
  float noise_m = 0;      // Its own points lie this near to it.
};

// The plane near the top of a detected box that covers much of its footprint, if there is one.
std::optional<TopSurface> FindTopSurface(const PointGrid& grid, const Box& box);

}  // namespace sope
