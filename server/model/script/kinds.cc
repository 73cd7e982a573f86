#include "server/model/script/kinds.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <utility>

namespace sope {

std::vector<int> GroupKinds(std::span<const std::string> names, const LabelSpace& labels) {
  const auto class_of = [&](const std::string& name) { return labels.ClassOf(name); };
  std::vector<int> groups;
  groups.reserve(names.size());
  for (const std::string& name : names) {
    groups.push_back(
        static_cast<int>(std::ranges::find(names, class_of(name), class_of) - names.begin()));
  }
  return groups;
}

void PoolKindLogits(const Grammar& grammar, const Cursor& cursor, std::span<const int> groups,
                    std::span<float> logits) {
  struct Pool {
    int choice = -1;  // The likeliest so far.
    float logit = 0;  // Its own.
  };
  std::vector<Pool> pools(groups.size());
  for (int choice = 0; choice < std::ssize(logits); ++choice) {
    const std::span<const ValueRange> values = grammar.Values(cursor, choice);
    if (values.size() != 1 || values[0].low != values[0].high)
      continue;  // It starts several names.
    Pool& pool = pools[groups[values[0].low]];
    const float own = logits[choice];
    if (pool.choice < 0) {
      pool = {choice, own};
      continue;
    }
    const float others = std::exchange(logits[pool.choice], -FLT_MAX);
    logits[choice] = -FLT_MAX;
    if (own > pool.logit) pool = {choice, own};
    logits[pool.choice] = std::max(own, others) + std::log1p(std::exp(-std::abs(own - others)));
  }
}

void SeparateKind(const LabelSpace& labels, Box& box) {
  if (std::string label(labels.ClassOf(box.label)); label != box.label) {
    box.kind = std::exchange(box.label, std::move(label));
  }
  for (LabelScore& other : box.runner_ups) other.label = std::string(labels.ClassOf(other.label));
}

}  // namespace sope
