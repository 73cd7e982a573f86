#include "server/engine/engine.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "core/script.h"
#include "core/status_macros.h"
#include "server/model/network/cloud_limits.h"
#include "server/model/network/positions.h"

namespace sope {
namespace {

// The longest prompt leaves its script this many tokens.
constexpr int kLeastScriptRoom = 1024;

absl::StatusOr<Prompt> MakePrompt(const EngineOptions& options, const ModelConfig& config,
                                  const ScriptLanguage& language, int pages) {
  const auto tokens = language.prompt();
  Prompt prompt = {.language = &language,
                   .point_index = static_cast<int>(std::ranges::find(tokens, config.point_token) -
                                                   tokens.begin()),
                   .voxel_m = kWorldSizeM / config.encoder.num_bins,
                   .max_slots = static_cast<int>(std::min<int64_t>(config.decoder.max_positions,
                                                                   int64_t{pages} * kPageSlots)),
                   .max_script_tokens = options.max_script_tokens};
  if (!options.replay.empty()) {
    SOPE_ASSIGN_OR_RETURN(prompt.replay, language.Tokenize(options.replay));
  }
  return prompt;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Engine>> Engine::Create(const EngineOptions& options) {
  SOPE_ASSIGN_OR_RETURN(const Checkpoint checkpoint, Checkpoint::Open(options.model));
  SOPE_ASSIGN_OR_RETURN(std::unique_ptr<ScriptLanguage> language,
                        ScriptLanguage::Create(checkpoint, {options.task, options.categories}));
  SOPE_ASSIGN_OR_RETURN(
      std::unique_ptr<Network> network,
      Network::Load(checkpoint, {options.device, options.cpu_bf16_weights,
                                 int64_t{options.kv_cache_mib} << 20, language->token_table()}));
  const DeviceTraits& traits = network->traits();
  SOPE_ASSIGN_OR_RETURN(Prompt prompt,
                        MakePrompt(options, checkpoint.config(), *language, traits.pages));

  ModelInfo model = {.name = checkpoint.name(),
                     .fingerprint = checkpoint.fingerprint(),
                     .positions = DescribePositions(checkpoint.config().decoder),
                     .device = traits.device,
                     .precision = traits.precision,
                     .parameters = checkpoint.parameters(),
                     .voxel_size_m = prompt.voxel_m,
                     .categories = language->categories(),
                     .max_points = options.max_points,
                     .max_extent_m = kWorldSizeM,
                     .max_prompt_tokens = prompt.max_slots - kMaxGuesses -
                                          std::min(options.max_script_tokens, kLeastScriptRoom)};
  if (model.max_prompt_tokens <= prompt.text_slots() + 1) {
    return absl::InvalidArgumentError(
        absl::StrCat("the KV cache and max_position_embeddings leave room for ", prompt.max_slots,
                     " tokens, too few for a prompt and its script; raise --kv-cache-mib"));
  }
  return std::unique_ptr<Engine>(new Engine(options, std::move(language), std::move(network),
                                            std::move(prompt), std::move(model)));
}

Engine::Engine(const EngineOptions& options, std::unique_ptr<ScriptLanguage> language,
               std::unique_ptr<Network> network, Prompt prompt, ModelInfo model)
    : language_(std::move(language)),
      network_(std::move(network)),
      prompt_(std::move(prompt)),
      model_(std::move(model)),
      queue_(options.max_queue),
      decoder_(*network_, options.max_batch, options.on_step) {
  for (int lane = 0; lane < network_->traits().lanes; ++lane) {
    lanes_.emplace_back([this, lane] { RunLane(lane); });
  }
}

Engine::~Engine() { queue_.Close(); }

void Engine::Submit(Job job) {
  job.stage_began = absl::Now();
  const absl::StatusOr<CloudBounds> bounds = CheckPoints(job.points, model_.max_points);
  if (!bounds.ok()) return job.Fail(bounds.status());
  job.bounds = *bounds;
  job.usage.points = job.points.count;
  job.usage.non_finite_points = job.points.count - bounds->points;
  job.EndStage(&StageTimes::prepare, absl::Now());
  queue_.Push(std::move(job));
}

EngineLoad Engine::load() const {
  EngineLoad load = decoder_.load();
  load.queued += queue_.size() + encoding_;
  return load;
}

void Engine::RunLane(int lane) {
  while (true) {
    while (!decoder_.AwaitRoom(absl::Milliseconds(10)) && !queue_.closed()) queue_.DropUnwanted();
    std::optional<Job> job = queue_.Pop();
    if (!job) return;
    ++encoding_;
    absl::StatusOr<EncodedCloud> cloud = Encode(lane, *job);
    --encoding_;
    if (cloud.ok()) {
      decoder_.Add(std::make_unique<Sequence>(prompt_, *std::move(job), *std::move(cloud)));
    } else {
      job->Fail(std::move(cloud).status());
    }
  }
}

absl::StatusOr<EncodedCloud> Engine::Encode(int lane, Job& job) {
  const auto still_wanted = [&] {
    queue_.DropUnwanted();
    return queue_.closed() ? StoppingError() : job.call->Check(absl::Now());
  };
  job.EndStage(&StageTimes::queue, absl::Now());
  SOPE_RETURN_IF_ERROR(still_wanted());
  const int max_tokens = model_.max_prompt_tokens - prompt_.text_slots() - 1;
  SOPE_ASSIGN_OR_RETURN(EncodedCloud cloud,
                        network_->Encode(lane, job.points, job.bounds, max_tokens, still_wanted));
  job.EndStage(&StageTimes::prepare, cloud.prepared);
  job.EndStage(&StageTimes::encode, absl::Now());
  return cloud;
}

}  // namespace sope
