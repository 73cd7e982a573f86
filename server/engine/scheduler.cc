#include "server/engine/scheduler.h"

#include <algorithm>
#include <numeric>

#include "kernels/batch.h"
#include "kernels/matrix.h"

namespace sope {

Scheduler::Scheduler(const Options& options) : options_(options), free_(options.pages) {
  std::iota(free_.rbegin(), free_.rend(), 0);
}

void Scheduler::Add(Id id, int prompt_slots) {
  sequences_.push_back({.id = id, .length = prompt_slots});
}

void Scheduler::Remove(Id id) {
  const auto sequence = std::ranges::find(sequences_, id, &Sequence::id);
  if (sequence - sequences_.begin() < running_) Release(*sequence);
  sequences_.erase(sequence);
}

std::span<const Scheduler::Work> Scheduler::Plan(Propose propose) {
  plan_.clear();
  const int decoding_rows = PlanDecoding(propose);
  PlanPrefill(std::min(options_.budget.prefill_rows, options_.budget.max_rows - decoding_rows));
  return plan_;
}

int Scheduler::PlanDecoding(Propose propose) {
  const StepBudget& budget = options_.budget;
  const auto decoders =
      std::ranges::count_if(std::span(sequences_).first(running_), &Sequence::decoding);
  if (decoders == 0) return 0;
  const int share = std::max(static_cast<int>(budget.shared_rows / decoders), budget.rows_each);
  int rows = 0;
  for (int i = 0; i < running_; ++i) {
    Sequence& sequence = sequences_[i];
    if (!sequence.decoding()) continue;
    const Slots slots = propose(sequence.id, share);
    if (rows + slots.count > budget.max_rows) continue;
    while (i < running_ && !Grow(sequence, slots.end())) Release(sequences_[running_ - 1]);
    if (i == running_) break;  // It was the newest itself.
    sequence.filled = sequence.length = slots.end();
    plan_.push_back({sequence.id, false, slots, sequence.pages});
    rows += slots.count;
  }
  return rows;
}

void Scheduler::PlanPrefill(int rows) {
  for (int i = 0; rows > 0 && (i < running_ || AdmitNext()); ++i) {
    Sequence& sequence = sequences_[i];
    if (sequence.decoding()) continue;
    const Slots slots = {sequence.filled, std::min(sequence.length - sequence.filled, rows)};
    sequence.filled = slots.end();
    plan_.push_back({sequence.id, true, slots, sequence.pages});
    rows -= slots.count;
  }
}

// Leaves those that run some pages to grow into, or the newcomer would soon be turned out again.
bool Scheduler::AdmitNext() {
  constexpr int kSparePagesEach = 4;
  if (waiting() == 0 || running_ == options_.max_batch) return false;
  Sequence& next = sequences_[running_];
  if (CeilDiv(next.length, kPageSlots) + kSparePagesEach * running_ > std::ssize(free_))
    return false;
  ++running_;
  return Grow(next, next.length);
}

bool Scheduler::Grow(Sequence& sequence, int slots) {
  while (std::ssize(sequence.pages) * kPageSlots < slots) {
    if (free_.empty()) return false;
    sequence.pages.push_back(free_.back());
    free_.pop_back();
  }
  return true;
}

void Scheduler::Release(Sequence& sequence) {
  free_.insert(free_.end(), sequence.pages.rbegin(), sequence.pages.rend());
  sequence.pages.clear();
  sequence.filled = 0;
  --running_;
}

}  // namespace sope
