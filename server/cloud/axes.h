// The directions that a building's surfaces face.
#pragma once

#include <Eigen/Core>
#include <span>

#include "server/cloud/facets.h"

namespace sope {

// How squarely a unit `normal` faces along a unit `axis`, either way: 1 if exactly, and falling
// smoothly to 0 at 15 degrees, which allows for the noise in a small facet.
float Facing(const Eigen::Vector3f& normal, const Eigen::Vector3f& axis);

// The same for a normal at right angles to the axis, as a wall's is to the vertical.
float Flanking(const Eigen::Vector3f& normal, const Eigen::Vector3f& axis);

// The three perpendicular directions that the most area faces, as rows. One is the vertical.
Eigen::Matrix3f FindAxes(std::span<const Facet> facets);

// The direction near `vertical` that floors face and walls flank, whatever the walls' angles.
Eigen::Vector3f RefineVertical(std::span<const Facet> facets, Eigen::Vector3f vertical);

// The rotation that takes `up` to z and the most wall onto x and y. The quarter turn is arbitrary.
Eigen::Matrix3f SquareWalls(std::span<const Facet> facets, const Eigen::Vector3f& up);

}  // namespace sope
