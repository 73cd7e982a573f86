#pragma once

#include "kernels/cloud/point_tree.h"
#include "kernels/cuda/device.h"

namespace sope::cuda {

// As cpu::MeasureNeighbors, for every point.
void MeasureNeighbors(const PointTree& tree, float* means, const Stream& stream);

}  // namespace sope::cuda
