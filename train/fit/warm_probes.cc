#include "train/fit/warm_probes.h"

#include <ATen/core/grad_mode.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "core/status_macros.h"
#include "train/fit/optimizer.h"
#include "train/fit/stop.h"

namespace sope::train {
namespace {

constexpr int64_t kMostExamples = 32;
constexpr int kEpochs = 12;
constexpr double kRate = 1e-2;

}  // namespace

absl::Status WarmProbes(const Trainee& trainee, Curriculum& curriculum, int64_t examples,
                        at::Device device, const std::atomic<bool>& stop) {
  std::vector<std::pair<Activations, Packed>> seen(std::min(kMostExamples, examples / 8));
  for (int64_t place = 0; auto& [activations, batch] : seen) {
    SOPE_RETURN_IF_ERROR(CheckNotStopped(stop));
    const at::NoGradGuard no_gradients;
    SOPE_ASSIGN_OR_RETURN(batch, curriculum.Examples(place++, 1, device));
    activations = trainee.Run(batch);
    activations.logits.reset();
  }

  Tensors probes = trainee.Parameters();
  std::erase_if(probes, [](const auto& named) { return PartOf(named.first) != Part::kProbes; });
  Optimizer optimizer(probes, /*muon=*/false);
  const int64_t steps = kEpochs * std::ssize(seen);
  for (int64_t step = 0; step < steps; ++step) {
    const auto& [activations, batch] = seen[step % std::ssize(seen)];
    trainee.ProbeLoss(activations, batch).backward();
    optimizer.Step(step + 1, /*rate=*/0, kRate * (1 - (static_cast<double>(step) / steps)));
  }
  return absl::OkStatus();
}

}  // namespace sope::train
