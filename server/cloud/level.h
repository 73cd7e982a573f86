#pragma once

#include <Eigen/Core>

#include "core/point_view.h"
#include "server/cloud/cloud.h"
#include "server/cloud/frame.h"
#include "server/cloud/premises.h"

namespace sope {

// The points on the premises, in the levelled frame and in their order. `premises` is measured from
// `origin`.
Cloud LevelPoints(const PointView& points, const Eigen::Vector3d& origin, const Premises& premises,
                  const Frame& frame);

// A large cloud as the means of its 2.5 cm voxels, which is the first thing that the model's
// clean-up does with it. A small one, or one too wide for that grid, as it is.
Cloud ThinIfLarge(Cloud cloud);

}  // namespace sope
