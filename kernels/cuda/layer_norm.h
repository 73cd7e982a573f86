// The encoder's layer norms, each fused with what feeds it and what follows it.
#pragma once

#include "kernels/bf16.h"
#include "kernels/cloud/voxels.h"
#include "kernels/cuda/device.h"

namespace sope::cuda {

struct LayerNorm {
  Buffer<float> gain;
  Buffer<float> bias;
};

// out = norm(in)
void Normalize(const Bf16* in, int rows, const LayerNorm& norm, Bf16* out, const Stream& stream);

// sum += norm(in)
void AddNormalized(const Bf16* in, int rows, const LayerNorm& norm, Bf16* sum,
                   const Stream& stream);

// out = gelu(norm(the maximum over each voxel's children))
void Pool(const Bf16* in, const Level& level, const LayerNorm& norm, Bf16* out,
          const Stream& stream);

// out = gelu(norm(features W' + bias)). In float32, since bfloat16 cannot tell voxels apart by
// their position in metres.
void Embed(const Voxels& voxels, const float* weight, const float* bias, const LayerNorm& norm,
           Bf16* out, const Stream& stream);

}  // namespace sope::cuda
