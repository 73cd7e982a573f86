#pragma once

#include <functional>
#include <memory>
#include <span>
#include <thread>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/synchronization/mutex.h"
#include "server/engine/report.h"
#include "server/engine/right_of_way.h"
#include "server/engine/scheduler.h"
#include "server/engine/sequence.h"
#include "server/engine/shares.h"
#include "server/model/network/network.h"

namespace sope {

// The thread that runs the decoder. Sequences join and leave between its steps. A step that runs
// out of memory is run again in halves, so that only a sequence that cannot run alone fails.
// Thread-safe.
class DecodeLoop {
 public:
  // All are called on the loop's thread.
  struct Hooks {
    std::function<void(int sequences, int rows)> on_step;  // May be empty.
    std::function<void()> on_room;                         // CountWaiting() may have fallen.
    std::function<absl::Status(absl::Status)> explain;     // The network's error, for a caller.
  };

  DecodeLoop(Network& network, int max_batch, Shares& shares, RightOfWay& right_of_way,
             Hooks hooks);
  ~DecodeLoop() { Stop(); }

  // Fails the sequences that are left. None may be added after it.
  void Stop();

  // Says whose cloud a lane is encoding, or null, so that the call's other clouds can wait for it.
  void Expect(int lane, const Call* call);

  void Add(std::unique_ptr<Sequence> sequence);

  // The sequences that wait to join the batch, less those that `rank` outranks.
  [[nodiscard]] int CountWaiting(Rank rank) const;

  [[nodiscard]] EngineLoad load() const;

 private:
  struct Member {
    Scheduler::Id id;
    int64_t logits;
  };

  void Run();
  bool TakeArrivals();
  void Review(absl::Time now);
  void Step(absl::Time now);
  void Idle();
  void Compute(const Batch& batch, std::span<const Member> members);
  void Charge(const Batch& batch, std::span<const Member> members, absl::Time began);
  std::unique_ptr<Sequence> Remove(Scheduler::Id id);
  void Publish();

  Network& network_;
  Shares& shares_;
  RightOfWay& right_of_way_;
  Hooks hooks_;

  mutable absl::Mutex mutex_;
  std::vector<std::unique_ptr<Sequence>> arrivals_ ABSL_GUARDED_BY(mutex_);
  std::vector<Rank> waiting_ ABSL_GUARDED_BY(mutex_);             // Arrivals included.
  std::vector<Scheduler::Group> coming_ ABSL_GUARDED_BY(mutex_);  // By lane.
  EngineLoad load_ ABSL_GUARDED_BY(mutex_);
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;

  // Only the loop's thread touches these.
  Scheduler scheduler_;
  absl::flat_hash_map<Scheduler::Id, std::unique_ptr<Sequence>> sequences_;
  std::vector<Scheduler::Group> expected_;  // `coming_` when the arrivals were last taken.
  Scheduler::Id next_id_ = 0;
  Batch batch_;
  std::vector<Member> members_;  // One for each of the batch's segments.

  std::thread thread_;
};

}  // namespace sope
