#pragma once

#include <atomic>

#include "absl/status/status.h"
#include "absl/time/time.h"

namespace sope {

// Whether a caller still wants its answer. Thread-safe.
class Call {
 public:
  explicit Call(absl::Time deadline = absl::InfiniteFuture()) : deadline_(deadline) {}

  void Cancel() { cancelled_ = true; }

  // OK, CANCELLED or DEADLINE_EXCEEDED.
  [[nodiscard]] absl::Status Check(absl::Time now) const {
    if (now >= deadline_) return absl::DeadlineExceededError("the call's deadline has passed");
    if (cancelled_) return absl::CancelledError("the call was cancelled");
    return absl::OkStatus();
  }

 private:
  absl::Time deadline_;
  std::atomic<bool> cancelled_ = false;
};

}  // namespace sope
