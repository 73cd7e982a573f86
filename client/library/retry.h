#pragma once

#include <optional>

#include "absl/status/status.h"
#include "absl/time/time.h"

namespace sope {

// Decides when one call is sent again. It is told the time, and never reads a clock or sleeps.
// `retry_for` bounds the sum of the delays: the time that servers spend on the call is not waiting.
class RetrySchedule {
 public:
  RetrySchedule(absl::Duration retry_for, absl::Time deadline)
      : patience_(retry_for), deadline_(deadline) {}

  // How long to wait after a failure, or nothing to give up. `pushback` is the server's wish.
  std::optional<absl::Duration> NextDelay(absl::StatusCode code,
                                          std::optional<absl::Duration> pushback, absl::Time now);

 private:
  static constexpr absl::Duration kLeastDelay = absl::Milliseconds(20);

  absl::Duration patience_;  // What is left of `retry_for`.
  absl::Time deadline_;
  absl::Duration backoff_ = kLeastDelay;
};

}  // namespace sope
