#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <vector>

namespace sope {

// The value of key(item) that `share` of the items lie below. There must be some, and `share` must
// be under 1.
template <class Items, class Key>
auto Quantile(const Items& items, double share, Key key) {
  std::vector<std::decay_t<std::invoke_result_t<Key, decltype(*items.begin())>>> values;
  values.reserve(items.size());
  std::ranges::transform(items, std::back_inserter(values), key);
  const auto nth = values.begin() + static_cast<ptrdiff_t>(share * values.size());
  std::ranges::nth_element(values, nth);
  return *nth;
}

}  // namespace sope
