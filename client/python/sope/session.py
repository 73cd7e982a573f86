"""Keeps a stream going, through one call after another, on a thread of its own."""

import contextlib
import copy
import math
import threading
import time
from collections.abc import Callable, Iterator

import grpc

from sope import cancellation, errors, v1
from sope.connection import Connection
from sope.journal import Journal
from sope.retry import RetrySchedule

_SETTLED_SECONDS = 1  # A call that a server kept for this long was not refused.
_LEAST_RESUME_SECONDS = 60  # A map is worth a longer wait than a call.


class Session:
    """`changed` guards its state and the journal's, and is never held during I/O."""

    def __init__(self, connection: Connection, journal: Journal) -> None:
        self.changed = threading.Condition()
        self.journal = journal
        self.latest: v1.SceneUpdate | None = None
        self.finishing = False
        self.ended = False
        self._unread: v1.SceneUpdate | None = None
        self._most_frames = 0
        self._error: Exception | None = None
        self._calls = 0
        self._connection = connection
        self._headers = connection.headers()
        self._closing = cancellation.Cancellation()
        threading.Thread(target=self._run, name="sope stream", daemon=True).start()

    @property
    def has_news(self) -> bool:
        """A replica that is catching up has updates of a smaller map, which are no news."""
        return self._unread is not None and self._unread.frames >= self._most_frames

    def take_news(self) -> v1.SceneUpdate | None:
        """The latest update, with the changes of those before it that were never taken."""
        with self.changed:
            if not self.has_news:
                self._raise_if_failed()
                return None
            update, self._unread = self._unread, None
            return update

    def close(self) -> None:
        self._end(errors.ClosedError("the stream is closed"))
        self._closing.cancel()

    @contextlib.contextmanager
    def writing(self) -> Iterator[Journal]:
        with self.changed:
            self._raise_if_failed()
            if self.finishing:
                raise errors.ClosedError("the stream has been finished: open another")
            yield self.journal
            self.changed.notify_all()

    def wait(self, done: Callable[[], object], timeout: float | None, what: str) -> None:
        """Until `done`, or until the stream has ended well."""
        waiter = cancellation.current()
        seconds = self._connection.options.timeout if timeout is None else timeout
        with waiter.calling(self._notify), self.changed:
            self.changed.wait_for(
                lambda: done() or self.ended or waiter.cancelled,
                min(seconds, threading.TIMEOUT_MAX),
            )
            if done():
                return
            self._raise_if_failed()
            if not self.ended:
                raise errors.DeadlineExceededError(f"no {what} within {seconds:g} s")

    def _raise_if_failed(self) -> None:
        if self._error:
            raise self._error.with_traceback(None)

    def _notify(self) -> None:
        with self.changed:
            self.changed.notify_all()

    def _end(self, error: Exception | None) -> None:
        with self.changed:
            if not self.ended:
                self.ended, self._error = True, error
            self.changed.notify_all()

    def _run(self) -> None:
        cancellation.awaited.set(self._closing)
        try:
            with self._connection.closing.calling(self.close):
                self._keep_calling()
        except Exception as error:  # Whatever it is, the caller's thread must hear of it.
            self._end(error)
        else:
            self._end(None)

    def _keep_calling(self) -> None:
        retry_for = self._connection.options.retry_for
        resume_for = max(retry_for, _LEAST_RESUME_SECONDS) if retry_for else 0
        schedule = RetrySchedule(retry_for)
        while True:
            with self.changed:
                self._calls += 1
                self.journal.restart()
                self.changed.notify_all()
            settled_at = math.inf
            try:
                requests = self._requests(self._calls)
                with self._connection.stream(requests, self._headers, math.inf) as call:
                    call.initial_metadata()
                    settled_at = time.monotonic() + _SETTLED_SECONDS
                    for response in call:
                        settled_at = 0
                        self._receive(v1.StreamSceneResponse.FromString(response))
                if not (self.finishing and self.latest):
                    raise errors.SopeError("the server ended the stream before its last update")
                return
            except grpc.RpcError as failure:
                settled = time.monotonic() >= settled_at
                if settled:
                    schedule = RetrySchedule(resume_for)
                # A stream has no deadline of its own, so the server ended it for idling.
                if settled and failure.code() == grpc.StatusCode.DEADLINE_EXCEEDED:
                    self._wait_for_work()
                elif settled and failure.code() == grpc.StatusCode.UNAUTHENTICATED:
                    continue  # Its token was revoked, and the token's file may hold the next.
                else:
                    self._connection.back_off(schedule, failure)

    def _wait_for_work(self) -> None:
        with self.changed:
            self._calls += 1  # The call that has ended must take no more requests.
            self.changed.wait_for(lambda: self.journal.has_work or self.finishing or self.ended)
            self._raise_if_failed()

    def _requests(self, call: int) -> Iterator[bytes]:
        """gRPC reads these on a thread of its own, which may outlive the call."""

        def over() -> bool:
            return self._calls != call or self.ended

        while True:
            with self.changed:
                self.changed.wait_for(lambda: over() or self.journal.has_unsent or self.finishing)
                if over() or not self.journal.has_unsent:
                    return
                request = self.journal.next_to_send()
            yield request

    def _receive(self, response: v1.StreamSceneResponse) -> None:
        with self.changed:
            if response.HasField("snapshot"):
                self.journal.on_snapshot_part(response.snapshot)
            elif response.HasField("update"):
                self.latest = response.update
                self.journal.on_update(self.latest)
                self._most_frames = max(self._most_frames, self.latest.frames)
                self._unread = _after(self._unread, self.latest) if self._unread else self.latest
            self.changed.notify_all()


def _after(skipped: v1.SceneUpdate, update: v1.SceneUpdate) -> v1.SceneUpdate:
    """`update` for a caller who never saw `skipped`."""
    now = {found.id for found in update.objects}
    between = {found.id for found in skipped.objects}
    before = between - set(skipped.added_ids) | set(skipped.removed_ids)
    touched = {*skipped.moved_ids, *update.moved_ids, *update.added_ids, *skipped.added_ids}
    merged = copy.deepcopy(update)
    merged.added_ids[:] = sorted(now - before)
    merged.moved_ids[:] = sorted(now & before & touched)
    merged.removed_ids[:] = sorted(before - now)
    return merged
