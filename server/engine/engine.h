#pragma once

#include <atomic>
#include <memory>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "server/engine/decode_loop.h"
#include "server/engine/job.h"
#include "server/engine/job_queue.h"
#include "server/engine/options.h"
#include "server/engine/report.h"
#include "server/engine/sequence.h"

namespace sope {

// Runs the model on clouds, many at a time, and owns all of the device's memory. Thread-safe.
//
//   Submit -> JobQueue -> a lane's thread (clean-up, encoder) -> DecodeLoop -> Job::done
//
// So the next cloud is encoded while earlier ones are decoded.
class Engine {
 public:
  static absl::StatusOr<std::unique_ptr<Engine>> Create(const EngineOptions& options);

  // Fails the jobs that are left with UNAVAILABLE.
  ~Engine();

  // Reads the job's first four fields, and calls `done` exactly once, perhaps before it returns.
  void Submit(Job job);

  [[nodiscard]] const ModelInfo& model() const { return model_; }
  [[nodiscard]] EngineLoad load() const;

 private:
  Engine(const EngineOptions& options, std::unique_ptr<ScriptLanguage> language,
         std::unique_ptr<Network> network, Prompt prompt, ModelInfo model);

  void RunLane(int lane);
  absl::StatusOr<EncodedCloud> Encode(int lane, Job& job);

  std::unique_ptr<ScriptLanguage> language_;
  std::unique_ptr<Network> network_;
  Prompt prompt_;
  ModelInfo model_;
  JobQueue queue_;
  std::atomic<int> encoding_ = 0;
  DecodeLoop decoder_;
  std::vector<std::jthread> lanes_;
};

}  // namespace sope
