#pragma once

#include <deque>
#include <optional>

#include "absl/synchronization/mutex.h"
#include "server/engine/job.h"

namespace sope {

// Jobs that wait for the encoder, first come first served. Thread-safe.
class JobQueue {
 public:
  explicit JobQueue(int capacity) : capacity_(capacity) {}

  // Fails the job at once if the queue is full or closed.
  void Push(Job job);

  // Waits for a job. None once the queue is closed.
  std::optional<Job> Pop();

  // Fails the jobs that were cancelled or have expired, so that their clouds are freed.
  void DropUnwanted();

  // Fails every job, now and from now on.
  void Close();

  [[nodiscard]] bool closed() const;
  [[nodiscard]] int size() const;

 private:
  [[nodiscard]] absl::Status Check(const Job& job, absl::Time now) const
      ABSL_SHARED_LOCKS_REQUIRED(mutex_);

  const int capacity_;
  mutable absl::Mutex mutex_;
  std::deque<Job> jobs_ ABSL_GUARDED_BY(mutex_);
  bool closed_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace sope
