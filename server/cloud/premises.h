#pragma once

#include <Eigen/Geometry>
#include <span>

#include "server/cloud/facets.h"

namespace sope {

// The box that holds what was scanned on purpose. Whatever lies outside is a stray.
struct Premises {
  Eigen::Matrix3f axes;  // As rows.
  Eigen::AlignedBox3f box;

  [[nodiscard]] bool Contains(const Eigen::Vector3f& point) const {
    return box.contains(axes * point);
  }
};

// Joins flat facets that touch into pieces, and takes the largest, those comparable to it, and the
// small ones among them. That leaves out far outliers, and a reflection or a street that stands
// clear of the room. It needs no scale. At least one facet must be flat.
Premises FindPremises(std::span<const Facet> facets, const Eigen::Matrix3f& axes);

}  // namespace sope
