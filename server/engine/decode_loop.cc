#include "server/engine/decode_loop.h"

#include <utility>

#include "absl/time/clock.h"

namespace sope {

DecodeLoop::DecodeLoop(Network& network, int max_batch, OnStep on_step)
    : network_(network),
      on_step_(std::move(on_step)),
      load_{.kv_pages = network.traits().pages},
      scheduler_({network.traits().pages, max_batch, network.traits().budget}),
      thread_([this] { Run(); }) {}

DecodeLoop::~DecodeLoop() {
  {
    const absl::MutexLock lock(mutex_);
    stopping_ = true;
  }
  thread_.join();
}

void DecodeLoop::Add(std::unique_ptr<Sequence> sequence) {
  const absl::MutexLock lock(mutex_);
  arrivals_.push_back(std::move(sequence));
  ++load_.queued;
}

bool DecodeLoop::AwaitRoom(absl::Duration patience) {
  constexpr int kMaxWaiting = 4;  // Each holds its point tokens on the device.
  const auto has_room = [this] { return load_.queued < kMaxWaiting; };
  const absl::MutexLock lock(mutex_);
  return mutex_.AwaitWithTimeout(absl::Condition(&has_room), patience);
}

EngineLoad DecodeLoop::load() const {
  const absl::MutexLock lock(mutex_);
  return load_;
}

void DecodeLoop::Run() {
  while (TakeArrivals()) {
    const absl::Time now = absl::Now();
    DropUnwanted(now);
    if (!sequences_.empty()) Step(now);
  }
  while (!sequences_.empty()) Remove(sequences_.begin()->first)->job().Fail(StoppingError());
}

// Sleeps while there is nothing to do. False when it is time to stop.
bool DecodeLoop::TakeArrivals() {
  const auto has_news = [this] { return stopping_ || !arrivals_.empty(); };
  const absl::MutexLock lock(mutex_);
  if (sequences_.empty()) mutex_.Await(absl::Condition(&has_news));
  for (std::unique_ptr<Sequence>& sequence : arrivals_) {
    scheduler_.Add(next_id_, sequence->prompt_slots());
    sequences_[next_id_++] = std::move(sequence);
  }
  arrivals_.clear();
  return !stopping_;
}

void DecodeLoop::DropUnwanted(absl::Time now) {
  for (auto next = sequences_.begin(); next != sequences_.end();) {
    const auto& [id, sequence] = *next++;
    absl::Status wanted = sequence->job().call->Check(now);
    if (!wanted.ok()) Remove(id)->job().Fail(std::move(wanted));
  }
}

void DecodeLoop::Step(absl::Time now) {
  batch_.rows.clear();
  batch_.segments.clear();
  members_.clear();
  const auto propose = [&](Scheduler::Id id, int rows) { return sequences_[id]->Propose(rows); };
  for (const Scheduler::Work& work : scheduler_.Plan(propose)) {
    members_.push_back({work.id, sequences_[work.id]->AppendTo(batch_, work, now)});
  }
  {
    const absl::MutexLock lock(mutex_);
    PublishLoad();
  }

  const absl::StatusOr<std::span<const float>> logits = network_.Step(batch_);
  if (on_step_) on_step_(static_cast<int>(members_.size()), static_cast<int>(batch_.rows.size()));

  size_t read = 0;
  for (const auto [id, count] : members_) {
    if (!logits.ok()) {
      Remove(id)->job().Fail(logits.status());
    } else if (count > 0 && sequences_[id]->Advance(logits->subspan(read, count))) {
      std::move(*Remove(id)).Finish();
    }
    read += count;
  }
}

std::unique_ptr<Sequence> DecodeLoop::Remove(Scheduler::Id id) {
  scheduler_.Remove(id);
  const absl::MutexLock lock(mutex_);
  PublishLoad();
  return std::move(sequences_.extract(id).mapped());
}

void DecodeLoop::PublishLoad() {
  load_.queued = scheduler_.waiting() + static_cast<int>(arrivals_.size());
  load_.running = scheduler_.running();
  load_.kv_pages_used = scheduler_.pages_used();
}

}  // namespace sope
