#pragma once

#include <Eigen/Geometry>
#include <functional>
#include <span>
#include <vector>

#include "server/cloud/facets.h"

namespace sope {

struct Storey {
  float bottom = 0;
  float top = 0;
};

// A scan stood up one way, right or wrong, in the caller's units.
struct Stance {
  // A facet as it then stands. Its area is a share of the whole scan's.
  struct Surface {
    Eigen::Vector3f center;
    float area = 0;
    float flat = 0;     // How much of the area is flat,
    float level = 0;    // lies level,
    float wall = 0;     // stands upright,
    float oblique = 0;  // and stands upright but off the axes.
    int storey = 0;
    float rise = 0;  // From 0 at its storey's bottom to 1 at the top.
  };

  // Takes the caller's axes to ones with z up and the walls on x and y. The scan's own shape picks
  // one of the four that do, so that it turns with the cloud.
  Eigen::Matrix3f rotation;
  std::vector<Surface> surfaces;
  Eigen::Vector3f centroid;
  Eigen::AlignedBox3f extent;   // Of all but the outermost area. No side is zero.
  std::vector<Storey> storeys;  // At least one, from the lowest up.

  // The sum over the surfaces of term(surface).
  template <class Term>
  [[nodiscard]] float Sum(Term term) const {
    float sum = 0;
    for (const Surface& surface : surfaces) sum += std::invoke(term, surface);
    return sum;
  }
};

// `rotation` is one from SquareWalls(), and `facets` is not empty.
Stance Stand(std::span<const Facet> facets, const Eigen::Matrix3f& rotation);

}  // namespace sope
