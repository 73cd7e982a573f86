// Matchers for a Status or a StatusOr. Packaged builds of Abseil leave its own out.
#pragma once

#include <gmock/gmock.h>

#include <string>

#include "absl/status/statusor.h"

namespace sope {

inline absl::Status StatusOf(const absl::Status& status) { return status; }

template <typename T>
absl::Status StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

inline auto StatusIs(absl::StatusCode code,
                     const testing::Matcher<std::string>& message = testing::_) {
  return testing::AllOf(
      testing::ResultOf(
          "code", [](const auto& result) { return StatusOf(result).code(); }, code),
      testing::ResultOf(
          "message", [](const auto& result) { return std::string(StatusOf(result).message()); },
          message));
}

inline auto IsOk() { return StatusIs(absl::StatusCode::kOk); }

}  // namespace sope
