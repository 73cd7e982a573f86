#pragma once

#include <cstdint>

#include "train/model/forward.h"

namespace sope::train {

// The auxiliary heads that predict ProbeTargets from hidden states. Their output layers start at
// zero.
Tensors InitialProbes(const ModelConfig& config, uint64_t seed);

// Each is summed over the examples.
Tensor ScriptLoss(const Tensor& logits, const Tensor& row_weights, const PackedBatch& batch);
Tensor ProbeLoss(const ParameterReader& weights, const Kernels& kernels, const Activations& model,
                 const PackedBatch& batch);

}  // namespace sope::train
