#include "server/pipeline/workers.h"

#include <ctime>
#include <optional>
#include <utility>

namespace sope {
namespace {

absl::Duration ThreadTime() {
  timespec time = {};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return absl::DurationFromTimespec(time);
}

void End(Workers::Task& task, absl::StatusOr<Perception> answer) {
  task.work = nullptr;
  std::move(task.done)(std::move(answer));
}

}  // namespace

Workers::Workers(const Backlog::Options& options, int max_waiting, Shares& shares, Clock now)
    : shares_(shares),
      now_(std::move(now)),
      backlog_(options, shares),
      queue_(max_waiting, shares, now_) {
  for (int i = 0; i < options.threads; ++i) threads_.emplace_back([this] { Work(); });
}

absl::Status Workers::CheckInTime(const Call& call, Cost cost) {
  queue_.DropUnwanted();  // They must not count against this call.
  const absl::MutexLock lock(mutex_);
  absl::Status in_time = call.Check(now_());
  in_time.Update(backlog_.CheckBeforeAdding(call, cost, now_()));
  return in_time;
}

void Workers::Schedule(Task task) {
  const Call& call = *task.call;
  absl::ReleasableMutexLock lock(mutex_);
  const bool about_to_start = backlog_.WouldStart(call.caller(), task.cost);
  backlog_.Add(call.caller(), task.cost, now_());
  const absl::Duration retry_after = backlog_.Interval(task.cost);
  lock.Release();
  queue_.Push({std::move(task), this}, retry_after, about_to_start);
}

absl::Duration Workers::Interval(Cost cost) const {
  const absl::MutexLock lock(mutex_);
  return backlog_.Interval(cost);
}

absl::Duration Workers::Total() const {
  const absl::MutexLock lock(mutex_);
  return backlog_.Total();
}

void Workers::Entry::Fail(absl::Status why) {
  {
    const absl::MutexLock lock(workers->mutex_);
    workers->backlog_.Drop(call->caller(), cost);
  }
  End(*this, std::move(why));
}

void Workers::Work() {
  const auto may_start = [this](const Entry& entry, Rank /*rank*/) {
    const absl::MutexLock lock(mutex_);
    return backlog_.MayStart(entry.call->caller());
  };
  const auto start = [this](Entry& entry) {
    const absl::MutexLock lock(mutex_);
    entry.in_time = backlog_.CheckBeforeStarting(*entry.call, entry.cost, now_());
    entry.started = backlog_.Start(entry.call->caller(), entry.cost, now_());
  };
  while (std::optional<Entry> entry = queue_.Pop(may_start, start)) Run(*std::move(entry));
}

void Workers::Run(Entry entry) {
  const Caller& caller = entry.call->caller();
  const absl::Duration before = ThreadTime();
  absl::StatusOr<Perception> answer = entry.in_time.ok() ? std::move(entry.work)() : entry.in_time;
  shares_.Charge(caller, ThreadTime() - before, now_());
  {
    const absl::MutexLock lock(mutex_);
    // A cloud that showed no room says nothing of how long a room takes.
    backlog_.Finish(caller, entry.cost, entry.started, answer.ok() && answer->passes > 0, now_());
  }
  queue_.Wake();
  End(entry, std::move(answer));
}

}  // namespace sope
