#pragma once

#include <cstring>
#include <string_view>

#include "absl/status/status.h"
#include "core/invalid.h"

namespace sope {

template <typename T>
T Load(const char* at) {
  T value;
  std::memcpy(&value, at, sizeof(T));
  return value;
}

inline absl::Status CheckSignature(std::string_view file, std::string_view signature) {
  if (file.starts_with(signature)) return absl::OkStatus();
  return Invalid("the file is not what its extension says: it does not start with '%s'", signature);
}

// For a format whose header gives the length of the whole file.
template <typename Length>
absl::Status CheckLength(std::string_view file, size_t length_at) {
  if (file.size() < length_at + sizeof(Length)) return Invalid("the file is cut off in its header");
  const auto length = Load<Length>(&file[length_at]);
  if (length <= file.size()) return absl::OkStatus();
  return Invalid("the file is cut off: its header promises %d bytes, and it holds %d", length,
                 file.size());
}

}  // namespace sope
