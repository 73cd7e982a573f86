#pragma once

#include <cstdint>
#include <optional>

#include "train/example/packed_batch.h"
#include "train/model/forward.h"
#include "train/model/model_spec.h"
#include "train/model/parts.h"
#include "train/model/teacher.h"

namespace sope::train {

struct TrainableModelOptions {
  Parts from_scratch;  // Initialized at random, and not from the source.
  Parts frozen;
  at::Device device = at::kCPU;
  at::ScalarType precision = at::kFloat;  // Of matrix products. Parameters are float32.
  uint64_t seed = 0;
  double distill = 0;  // The teacher's weight in the targets that it has a say in.
};

// A model's trainable parameters, with the probes that speed up a short run.
//
// If each number is one token, its rows in the embedding table and the LM head are reparameterized
// as a smooth function of its value plus a small residual. What the model learns about one number
// then carries over to its neighbours.
class TrainableModel {
 public:
  TrainableModel(const Checkpoint& source, const ModelSpec& model_spec,
                 const ScriptTokenizer& tokenizer, const TrainableModelOptions& options);

  // The parameters that are not frozen.
  [[nodiscard]] Tensors Parameters() const;

  // The number of parameters, including the frozen ones.
  [[nodiscard]] int64_t Size() const;

  [[nodiscard]] const Kernels& kernels() const { return kernels_; }

  // The weights for a checkpoint: in bfloat16, with the reparameterization folded in and no probes.
  [[nodiscard]] Tensors Export() const;

  [[nodiscard]] Activations Run(const PackedBatch& batch) const;
  [[nodiscard]] Tensor ProbeLoss(const Activations& activations, const PackedBatch& batch) const;

  // The script loss and the probe loss, both differentiable with respect to Parameters().
  [[nodiscard]] Tensor Losses(const PackedBatch& batch) const;

 private:
  void ReparameterizeNumbers(const ModelSpec& model_spec, const ScriptTokenizer& tokenizer,
                             const TrainableModelOptions& options);
  [[nodiscard]] Tensors Weights() const;

  ModelConfig config_;
  const Kernels& kernels_;
  bool frozen_encoder_;
  Tensors parameters_;
  double distill_;
  std::optional<Teacher> teacher_;

  // A table is its parameter times `row_scale_`, plus `basis_` times the parameter TABLE.smooth. A
  // saved state holds the parameters, so both of these are part of its format.
  Tensor row_scale_, basis_;
};

}  // namespace sope::train
