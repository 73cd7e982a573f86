#pragma once

#include <vector>

#include "server/cloud/cloud.h"

namespace sope {

// Cuts a levelled cloud just under each upper floor. Lowest first, and one part for one storey.
std::vector<Cloud> SplitStoreys(Cloud cloud);
std::vector<std::vector<Eigen::Vector3f>> SplitStoreys(std::vector<Eigen::Vector3f> positions);

}  // namespace sope
