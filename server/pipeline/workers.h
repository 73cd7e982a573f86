#pragma once

#include <memory>
#include <thread>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "server/engine/backlog.h"
#include "server/engine/call.h"
#include "server/engine/fair_queue.h"
#include "server/engine/shares.h"
#include "server/pipeline/perception.h"

namespace sope {

// The door of the server: it accepts or refuses each call, and in its caller's turn gives it a
// thread, which mostly waits for the engine. Thread-safe.
class Workers {
 public:
  struct Task {
    std::shared_ptr<const Call> call;
    Cost cost;
    // Runs at most once, and is destroyed before `done` runs.
    absl::AnyInvocable<absl::StatusOr<Perception>() &&> work;
    // Runs exactly once, on any thread.
    absl::AnyInvocable<void(absl::StatusOr<Perception>) &&> done;
  };

  Workers(const Backlog::Options& options, int max_waiting, Shares& shares, Clock now = absl::Now);

  // Closes, and waits for the tasks that run.
  ~Workers() { Close(); }

  // Refuses the tasks that wait, and any that follow, with UNAVAILABLE.
  void Close() { queue_.Close(); }

  // Whether a call could meet its deadline. Ask before Schedule(): that checks only at its turn.
  absl::Status CheckInTime(const Call& call, Cost cost);

  void Schedule(Task task);

  // As FairQueue's.
  bool ShedFor(const Caller& caller, absl::Duration retry_after) {
    return queue_.ShedFor(caller, retry_after);
  }

  [[nodiscard]] int waiting() const { return queue_.size(); }

  // As Backlog's.
  [[nodiscard]] absl::Duration Interval(Cost cost) const;
  [[nodiscard]] absl::Duration Total() const;

 private:
  struct Entry : Task {
    void Fail(absl::Status why);

    Workers* workers = nullptr;
    absl::Status in_time;  // As it stood when its turn came.
    double started = 0;
  };

  void Work();
  void Run(Entry entry);

  Shares& shares_;
  const Clock now_;
  mutable absl::Mutex mutex_;  // Taken under the queue's lock, and never around it.
  Backlog backlog_ ABSL_GUARDED_BY(mutex_);
  FairQueue<Entry> queue_;
  std::vector<std::jthread> threads_;  // Last, so that they are joined first.
};

}  // namespace sope
