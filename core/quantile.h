#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <iterator>
#include <type_traits>
#include <vector>

namespace sope {

// The value of key(item) that would be at index `rank` if the values were sorted.
template <class Items, class Key>
auto OrderStatistic(const Items& items, ptrdiff_t rank, Key key) {
  std::vector<std::decay_t<std::invoke_result_t<Key, decltype(*items.begin())>>> values;
  values.reserve(items.size());
  std::ranges::transform(items, std::back_inserter(values), key);
  const auto nth = values.begin() + rank;
  std::ranges::nth_element(values, nth);
  return *nth;
}

// The value of key(item) that `fraction` of the items lie below. `items` must not be empty, and
// `fraction` must be less than 1.
template <class Items, class Key = std::identity>
auto Quantile(const Items& items, double fraction, Key key = {}) {
  return OrderStatistic(items, static_cast<ptrdiff_t>(fraction * items.size()), key);
}

}  // namespace sope
