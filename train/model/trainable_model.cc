#include "train/model/trainable_model.h"

#include <ATen/TensorOperators.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/zeros.h>

#include <string>

#include "server/model/checkpoint/expected_tensors.h"
#include "train/model/losses.h"
#include "train/model/sinusoids.h"
#include "train/model/weight_init.h"

namespace sope::train {
namespace {

// Multipliers on a token's own row. They act as its learning rate, because the optimizer's steps
// have the same size for every row.
constexpr double kNumberRowScale = 0.1;
constexpr double kNewTokenRowScale = 32;

constexpr auto kTables = std::to_array<const char*>({"model.embed_tokens", "lm_head"});

}  // namespace

TrainableModel::TrainableModel(const Checkpoint& source, const ModelSpec& model_spec,
                               const ScriptTokenizer& tokenizer,
                               const TrainableModelOptions& options)
    : config_(model_spec.config),
      kernels_(KernelsFor(options.device, options.precision)),
      frozen_encoder_(options.frozen.contains(Part::kEncoder)),
      parameters_(InitialWeights(source, model_spec, options.from_scratch, options.seed)),
      distill_(options.distill) {
  if (distill_ > 0) teacher_.emplace(parameters_, model_spec, kernels_, options.device);
  parameters_.merge(InitialProbes(config_, options.seed));
  if (!tokenizer.numbers().empty()) ReparameterizeNumbers(model_spec, tokenizer, options);
  for (auto& [name, parameter] : parameters_) {
    parameter = parameter.to(options.device).requires_grad_(!options.frozen.contains(PartOf(name)));
  }
}

void TrainableModel::ReparameterizeNumbers(const ModelSpec& model_spec,
                                           const ScriptTokenizer& tokenizer,
                                           const TrainableModelOptions& options) {
  const bool from_scratch = options.from_scratch.contains(Part::kTokens);
  const Tensor sinusoids =
      Sinusoids(at::arange(config_.encoder.num_bins), SinusoidFrequencies(config_.encoder)) * 0.25;
  const int64_t delimiters = std::ssize(tokenizer.numbers());
  row_scale_ = at::ones({config_.decoder.vocab_size, 1});
  basis_ = at::zeros({config_.decoder.vocab_size, sinusoids.size(1) + delimiters});
  for (int64_t column = sinusoids.size(1); const auto& run : tokenizer.numbers()) {
    const Tensor tokens = ToTensor(run).to(at::kLong);
    row_scale_.index_fill_(0, tokens, kNumberRowScale);
    basis_.slice(1, 0, sinusoids.size(1)).index_copy_(0, tokens, sinusoids);
    basis_.select(1, column++).index_fill_(0, tokens, 1);
  }
  if (!from_scratch) row_scale_.index_fill_(0, ToTensor(model_spec.new_tokens), kNewTokenRowScale);

  for (const std::string table : kTables) {
    const auto own = parameters_.find(table + ".weight");
    if (own == parameters_.end()) continue;  // The head is tied to the embeddings.
    if (!from_scratch) own->second /= row_scale_;
    const double stddev = from_scratch && table != "lm_head" ? 0.4 : 0;
    parameters_[table + ".smooth"] =
        RandomNormal({basis_.size(1), config_.decoder.width}, options.seed, table) * stddev;
  }
  row_scale_ = row_scale_.to(options.device);
  basis_ = basis_.to(options.device);
}

Tensors TrainableModel::Weights() const {
  Tensors weights = parameters_;
  for (const std::string table : kTables) {
    if (const auto smooth = weights.find(table + ".smooth"); smooth != weights.end()) {
      Tensor& weight = weights.at(table + ".weight");
      weight = (weight * row_scale_).addmm(basis_, smooth->second);
    }
  }
  return weights;
}

Tensors TrainableModel::Parameters() const {
  Tensors trained = parameters_;
  std::erase_if(trained, [](const auto& named) { return !named.second.requires_grad(); });
  return trained;
}

int64_t TrainableModel::Size() const {
  int64_t size = 0;
  for (const auto& [name, parameter] : parameters_) size += parameter.numel();
  return size;
}

Tensors TrainableModel::Export() const {
  const at::NoGradGuard no_gradients;
  const Tensors weights = Weights();
  Tensors exported;
  for (const TensorSpec& spec : ExpectedTensors(config_)) {
    exported[spec.name] = weights.at(spec.name).to(at::kBFloat16).cpu();
  }
  return exported;
}

Activations TrainableModel::Run(const PackedBatch& batch) const {
  const Tensors weights = Weights();
  Activations activations = Forward(ParameterReader(weights, config_), kernels_, batch);
  if (frozen_encoder_) activations.fine = activations.coarse = Tensor();  // They need no loss.
  return activations;
}

Tensor TrainableModel::ProbeLoss(const Activations& activations, const PackedBatch& batch) const {
  return train::ProbeLoss(ParameterReader(parameters_, config_), kernels_, activations, batch);
}

Tensor TrainableModel::Losses(const PackedBatch& batch) const {
  const Activations activations = Run(batch);
  const Tensor& logits = activations.logits;
  const Tensor& weights = batch.loss_weights.answers;
  Tensor script_loss;
  if (teacher_) {
    const Tensor taught = weights * batch.tensors.distilled * distill_;
    script_loss =
        ScriptLoss(logits, weights - taught, batch) + teacher_->Loss(logits, taught, batch);
  } else {
    script_loss = ScriptLoss(logits, weights, batch);
  }
  return at::stack({script_loss, ProbeLoss(activations, batch)});
}

}  // namespace sope::train
