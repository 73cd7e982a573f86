#include "train/model/teacher.h"

#include <ATen/TensorOperators.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/zeros_like.h>

#include <limits>
#include <numeric>
#include <vector>

namespace sope::train {

Teacher::Teacher(const Tensors& weights, const ModelSpec& model_spec, const Kernels& kernels,
                 at::Device device)
    : config_(model_spec.config),
      kernels_(kernels),
      new_tokens_(ToTensor(model_spec.new_tokens).to(device)) {
  for (const auto& [name, weight] : weights) weights_[name] = weight.to(device).clone();
  std::vector<int64_t> counts_as(config_.decoder.vocab_size);
  std::iota(counts_as.begin(), counts_as.end(), 0);
  for (const auto& [kind, of_class] : model_spec.class_of_kind) counts_as[kind] = of_class;
  counts_as_ = ToTensor(counts_as).to(device);
}

Tensor Teacher::Loss(const Tensor& logits, const Tensor& row_weights,
                     const PackedBatch& batch) const {
  Tensor targets;
  {
    const at::NoGradGuard no_gradients;
    targets = Forward(ParameterReader(weights_, config_), kernels_, batch)
                  .logits.index_fill(1, new_tokens_, -std::numeric_limits<float>::infinity())
                  .softmax(1, at::kFloat);
  }
  constexpr double kLeastProbability = 1e-20;  // Keeps the logarithm of an emptied column finite.
  const Tensor student = logits.softmax(1, at::kFloat);
  const Tensor by_class = at::zeros_like(student).index_add(1, counts_as_, student);
  return -(targets * (by_class + kLeastProbability).log()).sum(1).dot(row_weights);
}

}  // namespace sope::train
