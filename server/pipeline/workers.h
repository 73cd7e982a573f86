#pragma once

#include <deque>
#include <memory>
#include <thread>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "server/engine/call.h"

namespace sope {

// A fixed set of threads that serve calls in the order of their arrival. Thread-safe.
class Workers {
 public:
  // Runs once: on a worker with OK, or on any thread with the reason why it will get no worker.
  using Task = absl::AnyInvocable<void(absl::Status) &&>;

  Workers(int threads, int max_waiting);

  // Refuses the tasks that wait, with UNAVAILABLE, and waits for those that run.
  ~Workers();

  // Refuses a task whose call has ended, and one too many with RESOURCE_EXHAUSTED.
  void Schedule(std::shared_ptr<const Call> call, Task task);

  [[nodiscard]] int waiting() const;

 private:
  struct Entry {
    std::shared_ptr<const Call> call;
    Task task;
  };

  void Work();
  void DropUnwanted();

  int max_waiting_;
  mutable absl::Mutex mutex_;
  std::deque<Entry> waiting_ ABSL_GUARDED_BY(mutex_);
  int idle_ ABSL_GUARDED_BY(mutex_);
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  std::vector<std::jthread> threads_;  // Last, so that they are joined first.
};

}  // namespace sope
