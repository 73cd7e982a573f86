// Matchers for a Status or a StatusOr. Packaged builds of Abseil leave its own out.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "gmock/gmock.h"

namespace sope {

inline absl::Status StatusOf(const absl::Status& status) { return status; }

template <typename T>
absl::Status StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

MATCHER_P2(StatusIs, code, message, "") {
  const absl::Status status = StatusOf(arg);
  *result_listener << "which is " << status;
  return status.code() == code && testing::Value(std::string(status.message()), message);
}

inline auto StatusIs(absl::StatusCode code) { return StatusIs(code, testing::_); }

inline auto IsOk() { return StatusIs(absl::StatusCode::kOk); }

}  // namespace sope
