#include "train/fit/resolve_options.h"

#include <ATen/detail/CUDAHooksInterface.h>

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "absl/algorithm/container.h"
#include "core/invalid.h"
#include "core/status_macros.h"
#include "server/admission/host_resources.h"
#include "server/model/network/device_name.h"
#include "train/cpu/matmul.h"
#include "train/fit/run_folder.h"
#include "train/model/weight_init.h"

namespace sope::train {
namespace {

constexpr double kScratchLearningRate = 1.7e-3;
constexpr double kFineTuneLearningRate = 2e-4;
// At a half, the labels still win wherever they consistently contradict the teacher.
constexpr double kDistill = 0.5;

// The teacher is the model that the run starts as, so that must still answer as the source does.
bool CanDistill(const Recipe& recipe, const Checkpoint& source) {
  return !recipe.forget && recipe.from_scratch.empty() && recipe.config_patches.empty() &&
         !source.config().categories.empty();
}

absl::Status Check(const FitOptions& options, const Checkpoint& source) {
  const Recipe& recipe = options.recipe;
  if (recipe.frozen.size() == kPartNames.size()) return Invalid("--freeze leaves nothing to train");
  if (std::ranges::any_of(recipe.frozen,
                          [&](Part part) { return recipe.from_scratch.contains(part); })) {
    return Invalid("a part that starts from scratch cannot be frozen");
  }
  const bool encoder_learns = !recipe.frozen.contains(Part::kEncoder);
  if (recipe.cached_examples > 0 && encoder_learns) {
    return Invalid("--cached-examples keeps the encoder's output, and so needs --freeze encoder");
  }
  if (recipe.color && !encoder_learns && !ReadsColor(source)) {
    return Invalid("%s reads no colour, and cannot learn to with --freeze encoder", source.name());
  }
  if (recipe.distill > 0 && !CanDistill(recipe, source)) {
    return Invalid(
        "--distill needs a --from that lists its classes, and no --forget, --scratch, --config or "
        "--positions");
  }
  if (recipe.batch % options.distributed.processes != 0) {
    return Invalid("--batch must be a multiple of --processes");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<c10::Device> ChooseDevice(const std::string& text, int rank) {
  SOPE_ASSIGN_OR_RETURN(const DeviceName name, DeviceName::Parse(text));
  if (name.kind == DeviceName::kCpu) return c10::Device(c10::kCPU);
  const at::CUDAHooksInterface& cuda = at::detail::getCUDAHooks();
  const int gpus = cuda.hasCUDA() ? cuda.deviceCount() : 0;
  const int index = name.index.value_or(rank % std::max(gpus, 1));
  if (index < gpus) return c10::Device(c10::kCUDA, static_cast<c10::DeviceIndex>(index));
  if (name.kind == DeviceName::kAuto) return c10::Device(c10::kCPU);
  return DeviceName::Unusable(index, cuda.isBuilt()
                                         ? "there is no such GPU"
                                         : "this LibTorch has no CUDA; build with SOPE_TORCH=cuda");
}

absl::StatusOr<FitOptions> ResolveOptions(FitOptions options, const Checkpoint& source,
                                          c10::Device device) {
  SOPE_RETURN_IF_ERROR(Check(options, source));
  Recipe& recipe = options.recipe;
  const bool new_decoder = recipe.from_scratch.contains(Part::kDecoder);
  recipe.forget = recipe.forget || new_decoder;
  recipe.color =
      recipe.color || (!recipe.from_scratch.contains(Part::kEncoder) && ReadsColor(source));
  recipe.muon = recipe.muon.value_or(new_decoder);
  recipe.learning_rate =
      recipe.learning_rate.value_or(new_decoder ? kScratchLearningRate : kFineTuneLearningRate);

  if (!recipe.forget && options.data.folder.empty() && source.config().categories.empty()) {
    return Invalid(
        "%s lists no classes, so generated scans cannot label them; add --forget, or write scans "
        "with `sope-train synth` and give --data",
        source.name());
  }
  // Generated scans label what the source knows, and the new classes too.
  std::vector<std::string>& classes = options.data.generator.classes;
  for (const std::string& name : source.config().categories) {
    if (!recipe.forget && !absl::c_linear_search(classes, name)) classes.push_back(name);
  }

  const bool on_gpu = device.is_cuda();
  const bool cached = recipe.cached_examples > 0;
  if (options.micro_batch == 0) options.micro_batch = on_gpu || cached ? recipe.batch : 1;
  if (options.workers == 0) {
    options.workers = on_gpu && !cached ? std::max(ReadHostLimits().cpus - 2, 2) : 2;
  }
  return options;
}

absl::Status ResolveForSavedRun(const ProcessGroup& group, const Checkpoint& source,
                                c10::Device device, FitOptions& options) {
  const RunDefaults fresh = {.bf16 = device.is_cuda() || HasBf16DotProducts(),
                             .distill = CanDistill(options.recipe, source) ? kDistill : 0};
  const RunDefaults own = RunFolder::SavedDefaults(options.out).value_or(fresh);
  const Tensor of_rank_zero =
      ToTensor(std::array<int64_t, 2>{own.bf16 ? 1 : 0, std::bit_cast<int64_t>(own.distill)});
  SOPE_RETURN_IF_ERROR(group.Broadcast(of_rank_zero));
  options.bf16 = options.bf16.value_or(of_rank_zero[0].item<int64_t>() != 0);
  options.recipe.distill =
      options.recipe.distill.value_or(std::bit_cast<double>(of_rank_zero[1].item<int64_t>()));
  return absl::OkStatus();
}

}  // namespace sope::train
