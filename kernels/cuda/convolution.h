#pragma once

#include "kernels/cloud/voxels.h"
#include "kernels/cuda/blas.h"

namespace sope::cuda {

// As cpu::Convolve, as an implicit matrix product: neighbours are gathered on their way to shared
// memory, and never written out.
void Convolve(const Bf16* in, const Level& level, const Linear& taps, Bf16* out,
              const Stream& stream);

}  // namespace sope::cuda
