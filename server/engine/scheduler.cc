#include "server/engine/scheduler.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "kernels/batch.h"
#include "kernels/matrix.h"

namespace sope {

Scheduler::Scheduler(const Options& options) : options_(options), free_(options.pages) {
  std::iota(free_.rbegin(), free_.rend(), 0);
}

void Scheduler::Add(Id id, int prompt_slots, Group group) {
  sequences_.push_back({.id = id, .length = prompt_slots, .group = group});
}

void Scheduler::Remove(Id id) {
  const auto sequence = std::ranges::find(sequences_, id, &Sequence::id);
  if (sequence - sequences_.begin() < running_) Release(*sequence);
  sequences_.erase(sequence);
}

void Scheduler::Rerank(absl::FunctionRef<Rank(Id)> rank_of) {
  for (Sequence& sequence : sequences_) sequence.rank = rank_of(sequence.id);
}

std::span<const Scheduler::Work> Scheduler::Plan(Propose propose, Rank elsewhere,
                                                 std::span<const Group> coming) {
  plan_.clear();
  const StepBudget& budget = options_.budget;
  do {
    Sort();
  } while (AdmitNext());
  if (running_ == 0) return plan_;
  const Rank bar = budget.filled_by_one ? std::min(elsewhere, sequences_.front().rank) : kLastRank;
  const int decoding_rows = IsGathering(coming) ? 0 : PlanDecoding(propose, bar);
  PlanPrefill(std::min(budget.prefill_rows, budget.max_rows - decoding_rows), bar);
  return plan_;
}

std::optional<Scheduler::Id> Scheduler::BestRunning() const {
  return running_ > 0 ? std::optional(sequences_.front().id) : std::nullopt;
}

std::vector<Rank> Scheduler::WaitingRanks() const {
  std::vector<Rank> ranks(waiting());
  std::ranges::transform(std::span(sequences_).subspan(running_), ranks.begin(), &Sequence::rank);
  return ranks;
}

// Whether a step has rows to spare, and all who would decode in it expect more of their group.
bool Scheduler::IsGathering(std::span<const Group> coming) const {
  const auto running = std::span(sequences_).first(running_);
  const auto expects_more = [&](Group group) {
    const auto prefills = [&](const Sequence& s) { return s.group == group && !s.decoding(); };
    const bool has_room = waiting() == 0;
    return group != nullptr && (std::ranges::any_of(running, prefills) ||
                                (has_room && std::ranges::count(coming, group) > 0));
  };
  const StepBudget& budget = options_.budget;
  return budget.filled_by_one &&
         std::ranges::count_if(running, &Sequence::decoding) < budget.shared_rows &&
         std::ranges::all_of(
             running,
             [&](const Sequence& sequence) {
               return !sequence.decoding() || expects_more(sequence.group);
             });
}

int Scheduler::PlanDecoding(Propose propose, Rank bar) {
  const StepBudget& budget = options_.budget;
  const auto decodes = [&](const Sequence& sequence) {
    return sequence.decoding() && !Outranks(bar, sequence.rank);
  };
  const auto decoders = std::ranges::count_if(std::span(sequences_).first(running_), decodes);
  if (decoders == 0) return 0;
  const int share = std::max(static_cast<int>(budget.shared_rows / decoders), budget.rows_each);
  int rows = 0;
  for (int i = 0; i < running_; ++i) {
    Sequence& sequence = sequences_[i];
    if (!decodes(sequence)) continue;
    const Slots slots = propose(sequence.id, share);
    if (rows + slots.count > budget.max_rows) continue;
    while (i < running_ && !Grow(sequence, slots.end())) Release(sequences_[running_ - 1]);
    if (i == running_) break;  // It was the last itself.
    sequence.filled = sequence.length = slots.end();
    plan_.push_back({sequence.id, false, slots, sequence.pages});
    rows += slots.count;
  }
  return rows;
}

void Scheduler::PlanPrefill(int rows, Rank bar) {
  for (int i = 0; rows > 0 && i < running_; ++i) {
    Sequence& sequence = sequences_[i];
    if (sequence.decoding() || Outranks(bar, sequence.rank)) continue;
    const Slots slots = {sequence.filled, std::min(sequence.length - sequence.filled, rows)};
    sequence.filled = slots.end();
    plan_.push_back({sequence.id, true, slots, sequence.pages});
    rows -= slots.count;
  }
}

void Scheduler::Sort() {
  const auto turn = [](const Sequence& sequence) { return std::pair(sequence.rank, sequence.id); };
  std::ranges::sort(std::span(sequences_).first(running_), {}, turn);
  std::ranges::sort(std::span(sequences_).subspan(running_), {}, turn);
}

// Leaves those that run some pages to grow into, or the newcomer would soon be turned out again.
bool Scheduler::AdmitNext() {
  constexpr int kSparePagesEach = 4;
  if (waiting() == 0) return false;
  const Sequence& next = sequences_[running_];
  const int pages = CeilDiv(next.length, kPageSlots);
  const auto fits = [&](int beside, int64_t free_pages) {
    return beside < options_.max_batch && pages + kSparePagesEach * beside <= free_pages;
  };

  int rivals = running_;
  int64_t within_reach = std::ssize(free_);
  for (; rivals > 0 && Outranks(next.rank, sequences_[rivals - 1].rank); --rivals) {
    within_reach += std::ssize(sequences_[rivals - 1].pages);
  }
  if (options_.budget.sequences > 0 && rivals >= options_.budget.sequences) return false;
  if (!(next.evicted ? fits(running_, std::ssize(free_)) : fits(rivals, within_reach)))
    return false;

  while (!fits(running_, std::ssize(free_))) {
    Release(sequences_[running_ - 1]);
    std::swap(sequences_[running_], sequences_[running_ + 1]);  // The newcomer stays next.
  }
  Sequence& admitted = sequences_[running_++];
  return Grow(admitted, admitted.length);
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
  sequence.evicted = true;
  --running_;
}

}  // namespace sope
