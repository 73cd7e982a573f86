#include "server/engine/scheduler.h"

#include <gmock/gmock.h>

#include <map>
#include <random>
#include <tuple>
#include <vector>

#include "kernels/batch.h"

namespace sope {
namespace {

using testing::ElementsAre;
using Id = Scheduler::Id;
using Planned = std::tuple<Id, bool, int, int>;  // Whose, whether prefill, first slot, rows.

constexpr bool kPrefill = true;
constexpr bool kDecode = false;
constexpr StepBudget kBudget = {
    .shared_rows = 8, .rows_each = 1, .prefill_rows = 100, .max_rows = 128};

// Sequences that take every row they are offered, and keep them all.
class Harness {
 public:
  explicit Harness(int pages, int max_batch = 16) : scheduler({pages, max_batch, kBudget}) {}

  void Add(Id id, int prompt) {
    scheduler.Add(id, prompt);
    lengths[id] = prompt;
  }

  std::span<const Scheduler::Work> Plan() {
    const auto plan =
        scheduler.Plan([&](Id id, int rows) { return Scheduler::Slots{lengths.at(id), rows}; });
    for (const Scheduler::Work& work : plan) {
      if (!work.is_prefill) lengths[work.id] = work.slots.end();
    }
    return plan;
  }

  std::vector<Planned> Step() {
    std::vector<Planned> step;
    for (const auto& [id, is_prefill, slots, pages] : Plan()) {
      step.emplace_back(id, is_prefill, slots.first, slots.count);
    }
    return step;
  }

  Scheduler scheduler;
  std::map<Id, int> lengths;
};

TEST(Scheduler, PrefillsInChunksWhileOthersKeepDecoding) {
  Harness h(100);
  h.Add(1, 10);
  EXPECT_THAT(h.Step(), ElementsAre(Planned{1, kPrefill, 0, 10}));
  h.Add(2, 150);
  EXPECT_THAT(h.Step(), ElementsAre(Planned{1, kDecode, 10, 8}, Planned{2, kPrefill, 0, 100}));
  EXPECT_THAT(h.Step(), ElementsAre(Planned{1, kDecode, 18, 8}, Planned{2, kPrefill, 100, 50}));
  EXPECT_THAT(h.Step(), ElementsAre(Planned{1, kDecode, 26, 4}, Planned{2, kDecode, 150, 4}));
}

TEST(Scheduler, HoldsNewcomersBackUntilAPlaceIsFree) {
  Harness h(100, /*max_batch=*/1);
  h.Add(1, 10);
  h.Add(2, 20);
  EXPECT_THAT(h.Step(), ElementsAre(Planned{1, kPrefill, 0, 10}));
  EXPECT_EQ(h.scheduler.waiting(), 1);
  h.scheduler.Remove(1);
  EXPECT_EQ(h.scheduler.pages_used(), 0);
  EXPECT_THAT(h.Step(), ElementsAre(Planned{2, kPrefill, 0, 20}));
}

TEST(Scheduler, EvictsTheNewestAndLaterRefillsAllThatItHad) {
  Harness h(6);
  h.Add(1, 40);
  h.Add(2, 40);
  h.Step();
  ASSERT_EQ(h.scheduler.running(), 2);
  while (h.scheduler.running() == 2) h.Step();
  EXPECT_THAT(h.Step(), ElementsAre(testing::FieldsAre(1, kDecode, testing::_, 8)));

  h.scheduler.Remove(1);
  ASSERT_EQ(h.lengths[2], 3 * kPageSlots);
  EXPECT_THAT(h.Step(), ElementsAre(Planned{2, kPrefill, 0, 100}));
  EXPECT_THAT(h.Step(), ElementsAre(Planned{2, kPrefill, 100, 92}));
  EXPECT_THAT(h.Step(), ElementsAre(Planned{2, kDecode, 192, 8}));
}

// Under any arrivals and departures: all finish, steps keep to the budget, and each row finds in
// its pages the slots that its own sequence put there.
TEST(Scheduler, NeverLosesOrSharesASlot) {
  for (int seed = 0; seed < 50; ++seed) {
    std::mt19937 random(seed);
    const int pages = 12 + static_cast<int>(random() % 30);
    Harness h(pages, 1 + static_cast<int>(random() % 12));
    std::vector<std::pair<Id, int>> cache(static_cast<size_t>(pages) * kPageSlots);
    std::map<Id, int> goals;
    for (Id next = 1; next <= 30 || !goals.empty();) {
      if (next <= 30 && (goals.empty() || random() % 8 == 0)) {
        h.Add(next, 1 + static_cast<int>(random() % 300));
        goals[next] = h.lengths[next] + 1 + static_cast<int>(random() % 400);
        ++next;
      }
      int rows = 0;
      for (const Scheduler::Work& work : h.Plan()) {
        rows += work.slots.count;
        for (int slot = 0; slot < work.slots.end(); ++slot) {
          auto& held = cache.at(work.pages[slot / kPageSlots] * kPageSlots + slot % kPageSlots);
          if (slot >= work.slots.first) held = {work.id, slot};
          ASSERT_EQ(held, std::pair(work.id, slot)) << "seed " << seed;
        }
      }
      ASSERT_GT(rows, 0) << "seed " << seed;
      ASSERT_LE(rows, kBudget.max_rows);
      std::erase_if(goals, [&](const auto& goal) {
        const bool leaves = h.lengths[goal.first] >= goal.second || random() % 500 == 0;
        if (leaves) h.scheduler.Remove(goal.first);
        return leaves;
      });
    }
    EXPECT_EQ(h.scheduler.pages_used(), 0);
  }
}

}  // namespace
}  // namespace sope
