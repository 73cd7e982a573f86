#include "client/library/retry.h"

#include <algorithm>

#include "absl/random/random.h"

namespace sope {
namespace {

constexpr absl::Duration kMaxBackoff = absl::Seconds(1);

}  // namespace

std::optional<absl::Duration> RetrySchedule::NextDelay(absl::StatusCode code,
                                                       std::optional<absl::Duration> pushback,
                                                       absl::Time now) {
  // Without a pushback, RESOURCE_EXHAUSTED is gRPC refusing a message for its size, which it will
  // do every time. CANCELLED is what a call gets that arrives just as its server stops.
  const bool transient = code == absl::StatusCode::kUnavailable ||
                         code == absl::StatusCode::kCancelled ||
                         (code == absl::StatusCode::kResourceExhausted && pushback);
  if (!transient || (pushback && *pushback < absl::ZeroDuration())) return std::nullopt;

  // The jitter keeps callers that were refused together from coming back together.
  const absl::Duration delay =
      std::max(pushback.value_or(backoff_), kLeastDelay) * absl::Uniform(absl::BitGen(), 1.0, 1.25);
  backoff_ = std::min(2 * backoff_, kMaxBackoff);
  patience_ -= delay;
  if (patience_ <= absl::ZeroDuration() || now + delay >= deadline_) return std::nullopt;
  return delay;
}

}  // namespace sope
