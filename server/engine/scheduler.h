#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "server/engine/shares.h"
#include "server/model/network/step_budget.h"

namespace sope {

// Decides what each decoder step runs, and who holds which pages of the KV cache. Plain
// bookkeeping: it knows no thread, clock or model.
//
// Every sequence that is decoding is in every step, and prefill takes the rows that are left, so it
// cannot starve decoding. Sequences join in the order of their rank, and then of their ids. When
// pages run out, the last in that order gives up its own, and is filled again later. A newcomer
// never waits for those that it outranks: it joins beside them, or else in their place.
//
// One thing delays decoding, on a device that is filled by one: a group's sequences wait for each
// other. A row of each costs no more than one's guesses, most of which are wrong.
class Scheduler {
 public:
  using Id = int64_t;
  using Group = const void*;  // Sequences whose answers are wanted together. Null is none.

  struct Options {
    int pages = 0;
    int max_batch = 0;  // Sequences that hold pages.
    StepBudget budget;
  };

  struct Slots {
    int first = 0;
    int count = 0;

    [[nodiscard]] int end() const { return first + count; }
  };

  struct Work {
    Id id = 0;
    bool is_prefill = false;
    Slots slots;
    std::span<const int32_t> pages;
  };

  // Asks a decoding sequence which slots it would write, given `rows`. It may need more, and may go
  // back over slots that it has written. It is not sure to get them.
  using Propose = absl::FunctionRef<Slots(Id id, int rows)>;

  explicit Scheduler(const Options& options);

  // The sequence decodes once its first `prompt_slots` are filled. It must never need more pages
  // than there are.
  void Add(Id id, int prompt_slots, Group group = nullptr);

  // Frees its pages at once.
  void Remove(Id id);

  void Rerank(absl::FunctionRef<Rank(Id id)> rank_of);

  // The next step, which is taken as done. It is good until the next Plan(), and each Work until
  // its sequence is removed. On a device that is filled by one, a sequence sits out if it is
  // outranked by another or by the work `elsewhere`, or if more of its group are `coming`. Only
  // then can a step be empty.
  std::span<const Work> Plan(Propose propose, Rank elsewhere = kLastRank,
                             std::span<const Group> coming = {});

  [[nodiscard]] std::optional<Id> BestRunning() const;  // As of the last Plan().
  [[nodiscard]] std::vector<Rank> WaitingRanks() const;
  [[nodiscard]] int running() const { return running_; }
  [[nodiscard]] int waiting() const { return static_cast<int>(sequences_.size()) - running_; }
  [[nodiscard]] int pages_used() const { return options_.pages - static_cast<int>(free_.size()); }

 private:
  struct Sequence {
    Id id = 0;
    int length = 0;  // Slots that must be filled for it to decode.
    int filled = 0;
    std::vector<int32_t> pages;
    Group group = nullptr;
    Rank rank = 0;
    bool evicted = false;  // If it could then evict others, two might take turns to do nothing.

    [[nodiscard]] bool decoding() const { return filled == length; }
  };

  [[nodiscard]] bool IsGathering(std::span<const Group> coming) const;
  int PlanDecoding(Propose propose, Rank bar);
  void PlanPrefill(int rows, Rank bar);
  void Sort();
  bool AdmitNext();
  bool Grow(Sequence& sequence, int slots);
  void Release(Sequence& sequence);

  Options options_;
  std::vector<Sequence> sequences_;  // The first `running_` hold pages.
  int running_ = 0;
  std::vector<int32_t> free_;  // A stack, so that a quiet server keeps touching the same memory.
  std::vector<Work> plan_;
};

}  // namespace sope
