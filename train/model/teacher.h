// Self-distillation: a frozen copy of the starting model keeps a fine-tune from forgetting.
#pragma once

#include "train/model/forward.h"
#include "train/model/model_spec.h"

namespace sope::train {

// Thread-safe.
class Teacher {
 public:
  // Copies `weights`, which are those that the run starts from.
  Teacher(const Tensors& weights, const ModelSpec& model_spec, const Kernels& kernels,
          at::Device device);

  // The cross-entropy of the student's `logits` against the teacher's predictions for `batch`, as a
  // weighted sum over the rows. The teacher knows no new token, so a new kind counts as its class.
  [[nodiscard]] Tensor Loss(const Tensor& logits, const Tensor& row_weights,
                            const PackedBatch& batch) const;

 private:
  ModelConfig config_;
  const Kernels& kernels_;
  Tensors weights_;
  Tensor new_tokens_;
  Tensor counts_as_;  // For each token, itself or the token of its class.
};

}  // namespace sope::train
