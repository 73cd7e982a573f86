#include "server/engine/job_queue.h"

#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"

namespace sope {

absl::Status JobQueue::Check(const Job& job, absl::Time now) const {
  return closed_ ? StoppingError() : job.call->Check(now);
}

void JobQueue::Push(Job job) {
  DropUnwanted();
  absl::ReleasableMutexLock lock(mutex_);
  absl::Status refusal = Check(job, absl::Now());
  if (refusal.ok() && std::ssize(jobs_) < capacity_) return jobs_.push_back(std::move(job));
  lock.Release();
  refusal.Update(absl::ResourceExhaustedError(
      absl::StrCat("the queue is full, with ", capacity_, " calls waiting; try again shortly")));
  job.Fail(std::move(refusal));
}

std::optional<Job> JobQueue::Pop() {
  const auto has_news = [this] { return closed_ || !jobs_.empty(); };
  const absl::MutexLock lock(mutex_, absl::Condition(&has_news));
  if (closed_) return std::nullopt;
  Job job = std::move(jobs_.front());
  jobs_.pop_front();
  return job;
}

void JobQueue::DropUnwanted() {
  std::vector<std::pair<Job, absl::Status>> dropped;
  {
    const absl::MutexLock lock(mutex_);
    const absl::Time now = absl::Now();
    for (auto job = jobs_.begin(); job != jobs_.end();) {
      if (absl::Status wanted = Check(*job, now); wanted.ok()) {
        ++job;
      } else {
        dropped.emplace_back(std::move(*job), std::move(wanted));
        job = jobs_.erase(job);
      }
    }
  }
  for (auto& [job, why] : dropped) job.Fail(std::move(why));  // Never under the lock.
}

void JobQueue::Close() {
  {
    const absl::MutexLock lock(mutex_);
    closed_ = true;
  }
  DropUnwanted();
}

bool JobQueue::closed() const {
  const absl::MutexLock lock(mutex_);
  return closed_;
}

int JobQueue::size() const {
  const absl::MutexLock lock(mutex_);
  return static_cast<int>(jobs_.size());
}

}  // namespace sope
