#include "train/model/trainee.h"

#include <ATen/TensorOperators.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/zeros.h>

#include <string>

#include "server/model/checkpoint/tensor_table.h"
#include "train/model/initial.h"
#include "train/model/losses.h"
#include "train/model/waves.h"

namespace sope::train {
namespace {

// How fast a token's own row moves. The optimizer's steps have the same size for all.
constexpr double kNumberFreedom = 0.1;
constexpr double kNewTokenFreedom = 32;

constexpr auto kTables = std::to_array<const char*>({"model.embed_tokens", "lm_head"});

}  // namespace

Trainee::Trainee(const Checkpoint& source, const Blueprint& blueprint, const Vocabulary& vocabulary,
                 const TraineeOptions& options)
    : config_(blueprint.config),
      precision_(options.precision),
      frozen_encoder_(options.frozen.contains(Part::kEncoder)),
      parameters_(InitialWeights(source, blueprint, options.fresh, options.seed)) {
  parameters_.merge(InitialProbes(config_, options.seed));
  if (!vocabulary.numbers().empty()) SmoothNumbers(blueprint, vocabulary, options);
  for (auto& [name, parameter] : parameters_) {
    parameter = parameter.to(options.device).requires_grad_(!options.frozen.contains(PartOf(name)));
  }
}

void Trainee::SmoothNumbers(const Blueprint& blueprint, const Vocabulary& vocabulary,
                            const TraineeOptions& options) {
  const bool fresh = options.fresh.contains(Part::kTokens);
  const Tensor waves =
      Waves(at::arange(config_.encoder.num_bins), WaveFrequencies(config_.encoder)) * 0.25;
  const int64_t delimiters = std::ssize(vocabulary.numbers());
  freedom_ = at::ones({config_.decoder.vocab_size, 1});
  basis_ = at::zeros({config_.decoder.vocab_size, waves.size(1) + delimiters});
  for (int64_t column = waves.size(1); const auto& run : vocabulary.numbers()) {
    const Tensor tokens = ToTensor(run).to(at::kLong);
    freedom_.index_fill_(0, tokens, kNumberFreedom);
    basis_.slice(1, 0, waves.size(1)).index_copy_(0, tokens, waves);
    basis_.select(1, column++).index_fill_(0, tokens, 1);
  }
  if (!fresh) freedom_.index_fill_(0, ToTensor(blueprint.new_tokens), kNewTokenFreedom);

  for (const std::string table : kTables) {
    const auto own = parameters_.find(table + ".weight");
    if (own == parameters_.end()) continue;  // The head is tied to the embeddings.
    if (!fresh) own->second /= freedom_;
    const double spread = fresh && table != "lm_head" ? 0.4 : 0;
    parameters_[table + ".smooth"] =
        Noise({basis_.size(1), config_.decoder.width}, options.seed, table) * spread;
  }
  freedom_ = freedom_.to(options.device);
  basis_ = basis_.to(options.device);
}

Tensors Trainee::Weights() const {
  Tensors weights = parameters_;
  for (const std::string table : kTables) {
    if (const auto smooth = weights.find(table + ".smooth"); smooth != weights.end()) {
      Tensor& weight = weights.at(table + ".weight");
      weight = (weight * freedom_).addmm(basis_, smooth->second);
    }
  }
  return weights;
}

Tensors Trainee::Parameters() const {
  Tensors trained = parameters_;
  std::erase_if(trained, [](const auto& named) { return !named.second.requires_grad(); });
  return trained;
}

Tensors Trainee::Export() const {
  const at::NoGradGuard no_gradients;
  const Tensors weights = Weights();
  Tensors exported;
  for (const TensorSpec& spec : ExpectedTensors(config_)) {
    exported[spec.name] = weights.at(spec.name).to(at::kBFloat16).cpu();
  }
  return exported;
}

Activations Trainee::Run(const Packed& batch) const {
  const Tensors weights = Weights();
  Activations activations = Forward(ParameterReader(weights, config_, precision_), batch);
  if (frozen_encoder_) activations.fine = activations.coarse = Tensor();  // It can learn nothing.
  return activations;
}

Tensor Trainee::ProbeLoss(const Activations& activations, const Packed& batch) const {
  return train::ProbeLoss(ParameterReader(parameters_, config_, precision_), activations, batch);
}

Tensor Trainee::Losses(const Packed& batch) const {
  const Activations activations = Run(batch);
  return at::stack({ScriptLoss(activations.logits, batch), ProbeLoss(activations, batch)});
}

}  // namespace sope::train
