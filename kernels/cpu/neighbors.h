#pragma once

#include "kernels/cloud/point_tree.h"

namespace sope::cpu {

// Sets means[i], for i in [first, last), to point i's mean distance to its nearest neighbours.
void MeasureNeighbors(const PointTree& tree, int first, int last, float* means);

}  // namespace sope::cpu
