#pragma once

#include <string>

namespace sope {

// The values, packed one after another.
template <typename... T>
std::string Bytes(T... values) {
  return (std::string(reinterpret_cast<const char*>(&values), sizeof(values)) + ...);
}

template <typename... T>
std::string BigEndianBytes(T... values) {
  const auto reversed = [](const std::string& s) { return std::string(s.rbegin(), s.rend()); };
  return (reversed(Bytes(values)) + ...);
}

}  // namespace sope
