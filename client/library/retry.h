#pragma once

#include <optional>

#include "absl/status/status.h"
#include "absl/time/time.h"

namespace sope {

// Decides when one call is sent again. It is told the time, and never reads a clock or sleeps.
class RetrySchedule {
 public:
  RetrySchedule(absl::Duration retry_for, absl::Time deadline)
      : retry_for_(retry_for), last_start_(deadline) {}

  // How long to wait after a failure, or nothing to give up. `pushback` is the server's wish.
  std::optional<absl::Duration> NextDelay(absl::StatusCode code,
                                          std::optional<absl::Duration> pushback, absl::Time now);

 private:
  absl::Duration retry_for_;
  absl::Time last_start_;
  absl::Duration backoff_ = absl::Milliseconds(20);
};

}  // namespace sope
