#include "train/model/losses.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/rms_norm.h>
#include <ATen/ops/zeros.h>

#include <array>
#include <cmath>
#include <string>

#include "train/example/probe_targets.h"
#include "train/model/sinusoids.h"
#include "train/model/weight_init.h"

namespace sope::train {
namespace {

constexpr int kFineWidth = 192;
constexpr int kProbedFrequencies = 15;
constexpr int kBoxNumbers = kBoxFields.size();

struct NumberProbe {
  const char* name;
  double weight;
};
constexpr auto kNumberProbes =
    std::to_array<NumberProbe>({{"box", 4}, {"wall", 2}, {"opening", 1}});

Tensor CrossEntropy(const Tensor& logits, const Tensor& targets, const Tensor& loss_weights) {
  return -logits.log_softmax(1, at::kFloat)
              .gather(1, targets.unsqueeze(1))
              .flatten()
              .dot(loss_weights);
}

Tensor TokenLoss(const ParameterReader& probes, const Kernels& kernels, const Tensor& points,
                 const PackedBatch& batch) {
  const Tensor x = at::rms_norm(points.to(at::kFloat), {points.size(1)});
  const auto kind = [&](const char* probe, const Tensor& targets) {
    return CrossEntropy(kernels.Linear(x, probes.Linear(probe)), targets,
                        batch.loss_weights.points);
  };
  Tensor loss =
      0.5 * (kind("kind", batch.tensors.kinds) + kind("opening_kind", batch.tensors.openings));

  const Tensor frequencies =
      SinusoidFrequencies(probes.config().encoder).slice(0, 0, kProbedFrequencies).to(x.device());
  for (int group = 0, first = 0; group < 3; first += kProbedFields[group++]) {
    const auto own = [&](const Tensor& numbers) {
      return numbers.narrow(1, first, kProbedFields[group])
          .index_select(0, batch.probed_points[group]);
    };
    const auto& [name, weight] = kNumberProbes[group];
    const Tensor target = Sinusoids(own(batch.tensors.numbers), frequencies);
    const Tensor predicted =
        kernels.Linear(x.index_select(0, batch.probed_points[group]), probes.Linear(name));
    const Tensor errors = (predicted.view_as(target) - target).square().mean(2);
    loss =
        loss + (errors * own(batch.loss_weights.numbers)).sum() * (weight / kProbedFields[group]);
  }
  return loss;
}

Tensor CellLoss(const ParameterReader& probes, const Kernels& kernels, const Activations& model,
                const PackedBatch& batch) {
  const auto read = [&](const Tensor& x, const std::string& stage) {
    return kernels.Linear(kernels.Normalize(x, probes.LayerNorm(stage + "_norm")),
                          probes.Linear(stage));
  };
  const Tensor above = read(model.coarse, "coarse").index_select(0, batch.levels.back().parents);
  const Tensor x = at::gelu(read(model.fine, "fine") + above);
  const Tensor errors = kernels.Linear(x, probes.Linear("fine_box")) - batch.tensors.fine_boxes;
  return (0.7 * CrossEntropy(kernels.Linear(x, probes.Linear("fine_kind")),
                             batch.tensors.fine_kinds, batch.loss_weights.fine_cells)) +
         (errors.abs() * batch.loss_weights.fine_boxes).sum() * (3.0 / kBoxNumbers);
}

}  // namespace

Tensors InitialProbes(const ModelConfig& config, uint64_t seed) {
  Tensors probes;
  const auto add = [&](const std::string& name, const Tensor& weight) {
    probes["probe." + name + ".weight"] = weight;
    probes["probe." + name + ".bias"] = at::zeros({weight.size(0)});
  };
  const int kinds = kFirstClass + static_cast<int>(config.categories.size());
  const int width = config.decoder.width;
  add("kind", at::zeros({kinds, width}));
  add("opening_kind", at::zeros({kWallCell, width}));
  for (int group = 0; group < 3; ++group) {
    add(kNumberProbes[group].name,
        at::zeros({kProbedFields[group] * 2 * kProbedFrequencies, width}));
  }

  for (auto stage = config.encoder.stages.rbegin(); const std::string name : {"coarse", "fine"}) {
    add(name + "_norm", at::zeros({stage->width}) + 1);
    add(name, RandomNormal({kFineWidth, stage->width}, seed, name) / std::sqrt(3 * stage->width));
    ++stage;
  }
  add("fine_kind", at::zeros({kinds, kFineWidth}));
  add("fine_box", at::zeros({kBoxNumbers, kFineWidth}));
  return probes;
}

Tensor ScriptLoss(const Tensor& logits, const Tensor& row_weights, const PackedBatch& batch) {
  const Tensor near = logits.log_softmax(1).gather(1, batch.tensors.targets);
  return -near.mv(ToTensor(kSoftLabelWeights).to(near.device())).dot(row_weights);
}

Tensor ProbeLoss(const ParameterReader& weights, const Kernels& kernels, const Activations& model,
                 const PackedBatch& batch) {
  const ParameterReader probes = weights.Within("probe");
  const Tensor loss = TokenLoss(probes, kernels, model.points, batch);
  return model.coarse.defined() ? loss + CellLoss(probes, kernels, model, batch) : loss;
}

}  // namespace sope::train
