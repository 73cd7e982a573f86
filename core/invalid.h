#pragma once

#include "absl/status/status.h"
#include "absl/strings/str_format.h"

namespace sope {

// INVALID_ARGUMENT, with a formatted message.
template <typename... Args>
absl::Status Invalid(const absl::FormatSpec<Args...>& format, const Args&... args) {
  return absl::InvalidArgumentError(absl::StrFormat(format, args...));
}

}  // namespace sope
