#include "server/pipeline/workers.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "server/engine/job.h"

namespace sope {

Workers::Workers(int threads, int max_waiting) : max_waiting_(max_waiting), idle_(threads) {
  for (int i = 0; i < threads; ++i) threads_.emplace_back([this] { Work(); });
}

Workers::~Workers() {
  {
    const absl::MutexLock lock(mutex_);
    stopping_ = true;
  }
  DropUnwanted();
}

void Workers::Schedule(std::shared_ptr<const Call> call, Task task) {
  DropUnwanted();
  absl::ReleasableMutexLock lock(mutex_);
  if (std::ssize(waiting_) - idle_ < max_waiting_) {
    waiting_.push_back({std::move(call), std::move(task)});
    return;
  }
  lock.Release();
  std::move(task)(absl::ResourceExhaustedError(
      absl::StrCat("the queue is full, with ", max_waiting_, " calls waiting; try again shortly")));
}

int Workers::waiting() const {
  const absl::MutexLock lock(mutex_);
  return static_cast<int>(waiting_.size());
}

void Workers::Work() {
  const auto has_news = [this] { return stopping_ || !waiting_.empty(); };
  while (true) {
    Entry entry;
    {
      const absl::MutexLock lock(mutex_, absl::Condition(&has_news));
      if (stopping_) return;
      entry = std::move(waiting_.front());
      waiting_.pop_front();
      --idle_;
    }
    std::move(entry.task)(entry.call->Check(absl::Now()));
    const absl::MutexLock lock(mutex_);
    ++idle_;
  }
}

void Workers::DropUnwanted() {
  std::vector<std::pair<Task, absl::Status>> dropped;
  {
    const absl::MutexLock lock(mutex_);
    const absl::Time now = absl::Now();
    for (auto entry = waiting_.begin(); entry != waiting_.end();) {
      if (absl::Status why = stopping_ ? StoppingError() : entry->call->Check(now); why.ok()) {
        ++entry;
      } else {
        dropped.emplace_back(std::move(entry->task), std::move(why));
        entry = waiting_.erase(entry);
      }
    }
  }
  for (auto& [task, why] : dropped) std::move(task)(std::move(why));  // Never under the lock.
}

}  // namespace sope
