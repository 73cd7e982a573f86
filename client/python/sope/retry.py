"""Decides when a call is sent again."""

import math
import random

import grpc

_LEAST_DELAY = 0.02
_MAX_BACKOFF = 1.0
# A server cancels a call that arrives just as it stops.
_TRANSIENT = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED)


class RetrySchedule:
    """For one call. It is told the time, in seconds, and never reads a clock or sleeps.

    `retry_for` bounds the sum of the delays: the time that servers spend on the call is no wait.
    """

    def __init__(self, retry_for: float, deadline: float = math.inf) -> None:
        self._patience = retry_for
        self._deadline = deadline
        self._backoff = _LEAST_DELAY

    def next_delay(self, code: grpc.StatusCode, pushback: float | None, now: float) -> float | None:
        """How long to wait after a failure, or None to give up. `pushback` is the server's wish."""
        # Without a pushback, RESOURCE_EXHAUSTED refuses a message for its size, as it always will.
        busy = code == grpc.StatusCode.RESOURCE_EXHAUSTED and pushback is not None
        delay = self._backoff if pushback is None else pushback
        if not (busy or code in _TRANSIENT) or delay < 0:
            return None
        # The jitter keeps callers that were refused together from coming back together.
        delay = max(delay, _LEAST_DELAY) * random.uniform(1, 1.25)
        self._backoff = min(2 * self._backoff, _MAX_BACKOFF)
        self._patience -= delay
        return delay if self._patience > 0 and now + delay < self._deadline else None
