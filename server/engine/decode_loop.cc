#include "server/engine/decode_loop.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/time/clock.h"
#include "server/engine/fair_queue.h"

namespace sope {
namespace {

Batch Slice(const Batch& batch, size_t first_segment, size_t segments) {
  Batch slice;
  for (Segment segment : std::span(batch.segments).subspan(first_segment, segments)) {
    const auto rows = std::span(batch.rows).subspan(segment.first_row, segment.rows);
    segment.first_row = static_cast<int>(slice.rows.size());
    slice.rows.insert(slice.rows.end(), rows.begin(), rows.end());
    slice.segments.push_back(segment);
  }
  return slice;
}

const Caller& CallerOf(Sequence& sequence) { return sequence.job().call->caller(); }

}  // namespace

DecodeLoop::DecodeLoop(Network& network, int max_batch, Shares& shares, RightOfWay& right_of_way,
                       Hooks hooks)
    : network_(network),
      shares_(shares),
      right_of_way_(right_of_way),
      hooks_(std::move(hooks)),
      coming_(network.traits().lanes),
      load_{.kv_pages = network.traits().pages},
      scheduler_({network.traits().pages, max_batch, network.traits().budget}),
      thread_([this] { Run(); }) {}

void DecodeLoop::Stop() {
  {
    const absl::MutexLock lock(mutex_);
    stopping_ = true;
  }
  if (thread_.joinable()) thread_.join();
}

void DecodeLoop::Expect(int lane, const Call* call) {
  const absl::MutexLock lock(mutex_);
  coming_[lane] = call;
}

void DecodeLoop::Add(std::unique_ptr<Sequence> sequence) {
  const absl::MutexLock lock(mutex_);
  waiting_.push_back(shares_.RankOf(CallerOf(*sequence)));
  // On the loop's behalf, or outranked work would slip in as the lane lets go.
  right_of_way_.Bid(right_of_way_.decoder(), CallerOf(*sequence));
  arrivals_.push_back(std::move(sequence));
}

int DecodeLoop::CountWaiting(Rank rank) const {
  const absl::MutexLock lock(mutex_);
  return static_cast<int>(
      std::ranges::count_if(waiting_, [&](Rank waiting) { return !Outranks(rank, waiting); }));
}

EngineLoad DecodeLoop::load() const {
  const absl::MutexLock lock(mutex_);
  EngineLoad load = load_;
  load.queued = static_cast<int>(waiting_.size());
  return load;
}

void DecodeLoop::Run() {
  while (TakeArrivals()) {
    const absl::Time now = absl::Now();
    Review(now);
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
    scheduler_.Add(next_id_, sequence->prompt_slots(), sequence->job().call.get());
    sequences_[next_id_++] = std::move(sequence);
  }
  arrivals_.clear();
  expected_ = coming_;
  return !stopping_;
}

// Brings the ranks up to date, and drops the sequences that are no longer wanted.
void DecodeLoop::Review(absl::Time now) {
  scheduler_.Rerank([&](Scheduler::Id id) { return shares_.RankOf(CallerOf(*sequences_[id])); });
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
  for (const Scheduler::Work& work :
       scheduler_.Plan(propose, right_of_way_.BestLane(), expected_)) {
    members_.push_back({work.id, sequences_[work.id]->AppendTo(batch_, work, now)});
  }
  Publish();
  if (members_.empty()) return Idle();
  Compute(batch_, members_);
}

// Every sequence sits out for a lane: one that outranks it, or has more of its call.
void DecodeLoop::Idle() {
  const auto has_news = [this] { return stopping_ || !arrivals_.empty() || coming_ != expected_; };
  const absl::MutexLock lock(mutex_);
  mutex_.AwaitWithTimeout(absl::Condition(&has_news), kPoll);
}

// A step only writes its own slots, so one that failed half way can simply be run again.
void DecodeLoop::Compute(const Batch& batch, std::span<const Member> members) {
  const absl::Time began = absl::Now();
  const absl::StatusOr<std::span<const float>> logits = network_.Step(batch);
  Charge(batch, members, began);
  if (absl::IsResourceExhausted(logits.status()) && members.size() > 1) {
    {
      const absl::MutexLock lock(mutex_);
      ++load_.out_of_memory_retries;
    }
    const size_t half = members.size() / 2;
    Compute(Slice(batch, 0, half), members.first(half));
    return Compute(Slice(batch, half, members.size() - half), members.subspan(half));
  }
  if (hooks_.on_step) {
    hooks_.on_step(static_cast<int>(members.size()), static_cast<int>(batch.rows.size()));
  }

  size_t read = 0;
  for (const auto [id, count] : members) {
    if (!logits.ok()) {
      Remove(id)->job().Fail(hooks_.explain(logits.status()));
    } else if (count > 0 && sequences_[id]->Advance(logits->subspan(read, count))) {
      std::move(*Remove(id)).Finish();
    }
    read += count;
  }
}

void DecodeLoop::Charge(const Batch& batch, std::span<const Member> members, absl::Time began) {
  const absl::Time now = absl::Now();
  const absl::Duration per_row = (now - began) / batch.rows.size();
  for (size_t i = 0; i < members.size(); ++i) {
    shares_.Charge(CallerOf(*sequences_[members[i].id]), per_row * batch.segments[i].rows, now);
  }
}

std::unique_ptr<Sequence> DecodeLoop::Remove(Scheduler::Id id) {
  scheduler_.Remove(id);
  Publish();
  return std::move(sequences_.extract(id).mapped());
}

void DecodeLoop::Publish() {
  absl::ReleasableMutexLock lock(mutex_);
  const size_t waited = waiting_.size();
  waiting_ = scheduler_.WaitingRanks();
  const std::optional<Scheduler::Id> best = scheduler_.BestRunning();
  right_of_way_.Claim(right_of_way_.decoder(),
                      best ? std::optional(CallerOf(*sequences_[*best])) : std::nullopt);
  for (const auto& sequence : arrivals_) {
    waiting_.push_back(shares_.RankOf(CallerOf(*sequence)));
    right_of_way_.Bid(right_of_way_.decoder(), CallerOf(*sequence));
  }
  load_.running = scheduler_.running();
  load_.kv_pages_used = scheduler_.pages_used();
  const bool has_room = waiting_.size() < waited;
  lock.Release();
  if (has_room) hooks_.on_room();
}

}  // namespace sope
