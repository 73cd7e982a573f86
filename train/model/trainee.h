#pragma once

#include <cstdint>

#include "train/example/packed.h"
#include "train/model/blueprint.h"
#include "train/model/forward.h"
#include "train/model/parts.h"

namespace sope::train {

struct TraineeOptions {
  Parts fresh;  // Begun from noise, and not from the source.
  Parts frozen;
  at::Device device = at::kCPU;
  at::ScalarType precision = at::kFloat;  // Of the products. Parameters are always float32.
  uint64_t seed = 0;
};

// A model in training: its weights, and the aids that make a short run do.
//
// Where a number is one token, its rows in the token tables are mostly one smooth function of its
// value, so that what is learned of one number holds for its neighbours.
class Trainee {
 public:
  Trainee(const Checkpoint& source, const Blueprint& blueprint, const Vocabulary& vocabulary,
          const TraineeOptions& options);

  // Those that are not frozen.
  [[nodiscard]] Tensors Parameters() const;

  // As a checkpoint holds them: in bfloat16, and with no trace of the aids.
  [[nodiscard]] Tensors Export() const;

  [[nodiscard]] Activations Run(const Packed& batch) const;
  [[nodiscard]] Tensor ProbeLoss(const Activations& activations, const Packed& batch) const;

  // The script's loss and the probes'. Their gradients go to Parameters().
  [[nodiscard]] Tensor Losses(const Packed& batch) const;

 private:
  void SmoothNumbers(const Blueprint& blueprint, const Vocabulary& vocabulary,
                     const TraineeOptions& options);
  [[nodiscard]] Tensors Weights() const;

  ModelConfig config_;
  at::ScalarType precision_;
  bool frozen_encoder_;
  Tensors parameters_;

  // A table is its parameter times `freedom_`, plus `basis_` times the parameter TABLE.smooth. A
  // saved state holds the parameters, so both of these are part of its format.
  Tensor freedom_, basis_;
};

}  // namespace sope::train
