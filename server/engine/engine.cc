#include "server/engine/engine.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "core/script.h"
#include "core/status_macros.h"
#include "kernels/cpu/instruction_set.h"
#include "kernels/cpu/thread_limit.h"
#include "server/admission/host_resources.h"
#include "server/model/checkpoint/label_space_file.h"
#include "server/model/checkpoint/profile_file.h"
#include "server/model/network/cloud_limits.h"
#include "server/model/network/positional_encoding.h"

namespace sope {
namespace {

// Even the longest prompt leaves room for a script of this many tokens.
constexpr int kMinScriptTokens = 1024;

// A fixed delay, because there is no way to know when another process will free device memory.
constexpr absl::Duration kRetryDelay = absl::Seconds(1);

// The part of the host's budget that is set aside for stacks, connections and the allocator's
// cache.
constexpr int64_t kHostSlackBytes = kAllocatorSlackBytes + (32 << 20);
constexpr int64_t kMinSpareBytes = 64 << 20;

// A tenth is left over because a cgroup is also charged for kernel memory, such as socket buffers.
int64_t HostBudget(const EngineOptions& options, const HostLimits& limits) {
  const int64_t most = limits.memory_bytes / 10 * 9;
  if (options.host_memory_mib == 0) return most;
  return std::min(int64_t{options.host_memory_mib} << 20, most);
}

int EffectiveBatchSize(const EngineOptions& options, const StepBudget& budget) {
  return budget.sequences > 0 ? std::min(budget.sequences, options.max_batch) : options.max_batch;
}

absl::StatusOr<PromptTemplate> MakePromptTemplate(const EngineOptions& options,
                                                  const ModelConfig& config,
                                                  const ScriptLanguage& language, int pages) {
  const auto tokens = language.prompt();
  PromptTemplate prompt = {.language = &language,
                           .point_index = static_cast<int>(
                               std::ranges::find(tokens, config.point_token) - tokens.begin()),
                           .voxel_m = kWorldSizeM / config.encoder.num_bins,
                           .max_slots = static_cast<int>(std::min<int64_t>(
                               config.decoder.max_positions, int64_t{pages} * kPageSlots)),
                           .max_script_tokens = options.max_script_tokens};
  if (!options.replay.empty()) {
    SOPE_ASSIGN_OR_RETURN(prompt.replay, language.Tokenize(options.replay));
  }
  return prompt;
}

CpuPrecision CpuPrecisionOf(const EngineOptions& options) {
  if (options.precision == "float32") return CpuPrecision::kFloat32;
  return options.precision == "bfloat16" ? CpuPrecision::kBf16Weights : CpuPrecision::kInt8;
}

absl::Status ChooseInstructionSet(std::string_view name) {
  if (name.empty() || cpu::UseInstructionSet(name)) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("this CPU cannot run the instruction set '", name, "'; it can run ",
                   absl::StrJoin(cpu::SupportedInstructionSets(), ", ")));
}

}  // namespace

absl::StatusOr<std::unique_ptr<Engine>> Engine::Create(const EngineOptions& options,
                                                       const Loader& load) {
  const HostLimits limits = ReadHostLimits();
  Host host = {.budget_bytes = HostBudget(options, limits),
               .threads = options.threads > 0 ? options.threads : limits.cpus};
  SOPE_RETURN_IF_ERROR(ChooseInstructionSet(options.cpu_instruction_set));
  host.thread_limit = cpu::LimitThreads(host.threads);
  const auto unused_bytes = [&] { return host.budget_bytes - ResidentBytes() - kHostSlackBytes; };

  SOPE_ASSIGN_OR_RETURN(const Checkpoint checkpoint, Checkpoint::Open(options.model));
  SOPE_ASSIGN_OR_RETURN(LabelSpace labels, LoadLabelSpace(checkpoint.folder(), options.labels));
  SOPE_ASSIGN_OR_RETURN(
      std::unique_ptr<ScriptLanguage> language,
      ScriptLanguage::Create(checkpoint, {options.task, options.categories, labels}));
  SOPE_ASSIGN_OR_RETURN(std::unique_ptr<Network> network,
                        load(checkpoint, {.device = options.device,
                                          .cpu_precision = CpuPrecisionOf(options),
                                          .kv_cache_bytes = int64_t{options.kv_cache_mib} << 20,
                                          .token_table = language->token_table(),
                                          .host_bytes = std::max<int64_t>(unused_bytes(), 1),
                                          .device_bytes = int64_t{options.device_memory_mib} << 20,
                                          .max_batch = options.max_batch}));
  const DeviceTraits& traits = network->traits();
  host.spare_bytes = unused_bytes() - traits.host_growth_bytes;
  if (host.spare_bytes < kMinSpareBytes) {
    return absl::InvalidArgumentError(
        absl::StrCat("the host's memory budget of ", host.budget_bytes >> 20,
                     " MiB leaves no room for requests; raise --host-memory-mib, and any limit on "
                     "the container"));
  }
  SOPE_ASSIGN_OR_RETURN(PromptTemplate prompt,
                        MakePromptTemplate(options, checkpoint.config(), *language, traits.pages));

  SOPE_ASSIGN_OR_RETURN(const ModelProfile profile, LoadProfile(checkpoint));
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
                     .max_prompt_tokens = prompt.max_slots - kMaxDraftTokens -
                                          std::min(options.max_script_tokens, kMinScriptTokens),
                     .labels = std::move(labels),
                     .reports_every_object = options.task != "arch" && options.categories.empty()};
  if (model.max_prompt_tokens <= prompt.text_slots() + 1) {
    return absl::InvalidArgumentError(
        absl::StrCat("the KV cache and max_position_embeddings leave room for ", prompt.max_slots,
                     " tokens, too few for a prompt and its script; raise --kv-cache-mib"));
  }
  return std::unique_ptr<Engine>(new Engine(options, std::move(host), std::move(language),
                                            std::move(network), std::move(prompt), std::move(model),
                                            profile));
}

Engine::Engine(const EngineOptions& options, Host host, std::unique_ptr<ScriptLanguage> language,
               std::unique_ptr<Network> network, PromptTemplate prompt, ModelInfo model,
               const ModelProfile& profile)
    : host_(std::move(host)),
      on_fatal_(options.on_fatal),
      language_(std::move(language)),
      network_(std::move(network)),
      prompt_(std::move(prompt)),
      model_(std::move(model)),
      profile_(profile),
      max_active_encoders_(
          network_->traits().budget.saturated_by_one ? 1 : network_->traits().encoder_workers),
      max_concurrency_(EffectiveBatchSize(options, network_->traits().budget) +
                       2 * max_active_encoders_),
      priority_gate_(network_->traits().encoder_workers, fair_share_),
      queue_(fair_share_),
      decoder_(*network_, options.max_batch, fair_share_, priority_gate_,
               {.on_step = options.on_step,
                .on_waiting_decreased = [this] { queue_.Wake(); },
                .translate_error = std::bind_front(&Engine::TranslateError, this)}) {
  for (int encoder = 0; encoder < network_->traits().encoder_workers; ++encoder) {
    encoders_.emplace_back([this, encoder] { RunEncoderWorker(encoder); });
  }
}

void Engine::Stop() {
  queue_.Close();
  encoders_.clear();
  decoder_.Stop();
}

void Engine::Submit(Job job) {
  job.stage_start = absl::Now();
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
  load.host_budget_bytes = host_.budget_bytes;
  load.host_resident_bytes = ResidentBytes();
  load.device_budget_bytes = network_->traits().device_bytes;
  load.device_used_bytes = network_->DeviceBytesUsed();
  load.out_of_memory_retries += retries_;
  load.threads = host_.threads;
  return load;
}

void Engine::RunEncoderWorker(int encoder) {
  const auto may_start = [this](const Job& /*job*/, Rank rank) { return MayStart(rank); };
  const auto start = [&](Job& job) {
    priority_gate_.SetCaller(encoder, job.call->caller());
    ++encoding_;
  };
  while (std::optional<Job> job = queue_.Pop(may_start, start)) {
    decoder_.SetEncodingCall(encoder, job->call.get());
    absl::StatusOr<EncodedCloud> cloud = EncodeOrRetryAlone(encoder, *job);
    --encoding_;
    if (cloud.ok()) {
      decoder_.Add(std::make_unique<Sequence>(prompt_, *std::move(job), *std::move(cloud)));
    } else {
      job->Fail(TranslateError(std::move(cloud).status()));
    }
    priority_gate_.SetCaller(encoder, std::nullopt);
    decoder_.SetEncodingCall(encoder, nullptr);
    queue_.Wake();
  }
}

// Work that the job outranks does not count, since it will be preempted. Few sequences may wait for
// the decoder, because each holds its point tokens in device memory.
bool Engine::MayStart(Rank rank) const {
  return priority_gate_.CountCompetingEncoders(rank) < max_active_encoders_ &&
         decoder_.CountWaiting(rank) <= max_active_encoders_;
}

absl::Status Engine::CheckDeadline(const Job& job) const {
  if (!job.check_deadline) return absl::OkStatus();
  const EngineLoad decoder = decoder_.load();
  return job.check_deadline({.points = job.points.count,
                             .waited = job.times.queue,
                             .queued = queue_.size(),
                             .in_flight = encoding_ + decoder.queued + decoder.running});
}

absl::StatusOr<EncodedCloud> Engine::EncodeOrRetryAlone(int encoder, Job& job) {
  job.EndStage(&StageTimes::queue, absl::Now());
  SOPE_RETURN_IF_ERROR(CheckDeadline(job));
  {
    const absl::ReaderMutexLock shared(encoder_memory_);
    absl::StatusOr<EncodedCloud> cloud =
        Encode(encoder, job, network_->traits().budget.saturated_by_one);
    if (!absl::IsResourceExhausted(cloud.status())) return cloud;
  }
  ++retries_;
  // Withdraw first. Otherwise this could deadlock with an encoder worker or a decoder that is
  // paused for this job.
  priority_gate_.SetCaller(encoder, std::nullopt);
  decoder_.SetEncodingCall(encoder, nullptr);
  const absl::WriterMutexLock alone(encoder_memory_);
  priority_gate_.SetCaller(encoder, job.call->caller());
  return Encode(encoder, job, /*preemptible=*/false);
}

absl::StatusOr<EncodedCloud> Engine::Encode(int encoder, Job& job, bool preemptible) {
  const Caller& caller = job.call->caller();
  absl::Time resumed = absl::Now();
  const auto charge = [&] { fair_share_.Charge(caller, absl::Now() - resumed, absl::Now()); };
  const auto between_blocks = [&] {
    charge();
    absl::Status status;
    do {
      queue_.RemoveEnded();
      status = queue_.closed() ? StoppingError() : job.call->Check(absl::Now());
    } while (status.ok() && preemptible &&
             !priority_gate_.WaitUntilRunnable(encoder, kPollInterval));
    resumed = absl::Now();
    return status;
  };
  SOPE_RETURN_IF_ERROR(between_blocks());
  const int max_tokens = model_.max_prompt_tokens - prompt_.text_slots() - 1;
  absl::StatusOr<EncodedCloud> cloud =
      network_->Encode(encoder, job.points, job.bounds, max_tokens, between_blocks);
  charge();
  if (cloud.ok()) {
    job.EndStage(&StageTimes::prepare, cloud->prepared);
    job.EndStage(&StageTimes::encode, absl::Now());
  }
  return cloud;
}

// Translates the network's error into one for the caller. A lost device also stops the engine.
absl::Status Engine::TranslateError(absl::Status failure) {
  if (absl::IsResourceExhausted(failure) && !RefusalOf(failure)) {
    return Refuse(
        {Refusal::Reason::kDeviceMemory, kRetryDelay},
        "the device is out of memory even for this cloud alone: either another process is using "
        "the memory, or the cloud is too large for the server's budget");
  }
  if (!absl::IsDataLoss(failure)) return failure;
  if (!device_lost_.exchange(true)) {
    if (on_fatal_) on_fatal_(failure);
    queue_.Close();
  }
  return absl::UnavailableError("the server has lost its GPU, and is stopping");
}

}  // namespace sope
