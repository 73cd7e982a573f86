#pragma once

#include <functional>
#include <memory>
#include <thread>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/synchronization/mutex.h"
#include "server/engine/report.h"
#include "server/engine/scheduler.h"
#include "server/engine/sequence.h"
#include "server/model/network/network.h"

namespace sope {

// The thread that runs the decoder. Sequences join and leave between its steps. Thread-safe.
class DecodeLoop {
 public:
  using OnStep = std::function<void(int sequences, int rows)>;

  DecodeLoop(Network& network, int max_batch, OnStep on_step);

  // Fails the sequences that are left.
  ~DecodeLoop();

  void Add(std::unique_ptr<Sequence> sequence);

  // True once few enough sequences wait that another is worth encoding; false if `patience` ran
  // out.
  bool AwaitRoom(absl::Duration patience);

  [[nodiscard]] EngineLoad load() const;

 private:
  void Run();
  bool TakeArrivals();
  void DropUnwanted(absl::Time now);
  void Step(absl::Time now);
  std::unique_ptr<Sequence> Remove(Scheduler::Id id);
  void PublishLoad() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  Network& network_;
  OnStep on_step_;

  mutable absl::Mutex mutex_;
  std::vector<std::unique_ptr<Sequence>> arrivals_ ABSL_GUARDED_BY(mutex_);
  EngineLoad load_ ABSL_GUARDED_BY(mutex_);
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;

  // Only the loop's thread touches these.
  struct Member {
    Scheduler::Id id;
    int64_t logits;
  };
  Scheduler scheduler_;
  absl::flat_hash_map<Scheduler::Id, std::unique_ptr<Sequence>> sequences_;
  Scheduler::Id next_id_ = 0;
  Batch batch_;
  std::vector<Member> members_;  // One for each of the batch's segments.

  std::thread thread_;
};

}  // namespace sope
