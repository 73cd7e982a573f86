#pragma once

#include <atomic>

#include "absl/status/status.h"

namespace sope::train {

// For work that has nothing to save before it ends.
inline absl::Status CheckNotStopped(const std::atomic<bool>& stop) {
  return stop ? absl::CancelledError("stopped; the same command goes on") : absl::OkStatus();
}

}  // namespace sope::train
