"""What a stream must remember to go on at another replica. It has no thread, lock or I/O."""

from collections import deque
from dataclasses import dataclass
from typing import Literal, TypeAlias

from sope import limits, v1
from sope.fields import make

Kind: TypeAlias = Literal["opening", "frame", "ask", "take_snapshot", "replace_map", "graph"]

_SNAPSHOT_EVERY_BYTES = 32 << 20
_OVERHEAD_BYTES = 256  # Of a Request, so that small ones are bounded too.


@dataclass(eq=False)
class Request:
    kind: Kind
    payload: bytes
    asks: int = 0
    """How many asks the caller had made, this one included."""
    ends_replacing: bool = False
    """Whether it is the ask that says that a replaced map is whole."""
    answered: bool = False
    """For an ask, by an update. For anything else, by a snapshot that holds it."""


def _serialise(kind: str, message: object) -> bytes:
    return make(v1.StreamSceneRequest, **{kind: message}).SerializeToString()


class Journal:
    """The latest snapshot and the requests since. `restart` begins each call, the first too."""

    def __init__(self, opening: v1.OpenStream, snapshot: bytes, max_held_bytes: int) -> None:
        self._opening = opening
        self.snapshot = snapshot
        self._max_held_bytes = max_held_bytes
        self._held_bytes = self._bytes_since_take = 0
        self._snapshot_frames = self._asks = self._asks_answered = 0
        self._replacing = False
        self._unsent: deque[Request] = deque()
        # The rest is about the current call.
        self._sent: deque[Request] = deque()  # Those that the snapshot lacks.
        self._asking: deque[Request] = deque()  # Sent, and not answered.
        self._parts: list[bytes] = []
        self._frames_before = self._call_asks_answered = self._call_requests_dropped = 0

    @property
    def full(self) -> bool:
        return self._held_bytes >= self._max_held_bytes

    @property
    def has_unsent(self) -> bool:
        return bool(self._unsent)

    @property
    def has_work(self) -> bool:
        """Whether a new call would have anything to do."""
        return bool(self._unsent or self._sent or self._asking)

    def add_frame(self, payload: bytes) -> None:
        self._add(Request("frame", payload))

    def ask(self) -> Request:
        self._asks += 1
        ends_replacing, self._replacing = self._replacing, False
        return self._add(Request("ask", _serialise("ask", {}), self._asks, ends_replacing))

    def take_snapshot(self) -> Request:
        return self._add(Request("take_snapshot", _serialise("take_snapshot", {})))

    def replace_map(self, correction: v1.ReplaceMap) -> None:
        self._replacing = True
        self._add(Request("replace_map", _serialise("replace_map", correction)))

    def set_graph(self, options: v1.GraphOptions) -> None:
        self._opening.graph.CopyFrom(options)
        self._add(Request("graph", _serialise("graph", options)))

    def restart(self) -> None:
        """Queues everything that a new call must be told."""
        in_snapshot = [ask for ask in self._asking if ask not in self._sent]
        held = [
            request
            for request in (*in_snapshot, *self._sent, *self._unsent)
            if request.kind != "opening" and (not request.answered or request.ends_replacing)
        ]
        opening = [_serialise("open", self._opening)]
        for start in range(0, len(self.snapshot), limits.PIECE_BYTES):
            end = start + limits.PIECE_BYTES
            part = {"data": self.snapshot[start:end], "last": end >= len(self.snapshot)}
            opening.append(_serialise("restore", part))
        self._unsent = deque([*(Request("opening", payload) for payload in opening), *held])
        self._held_bytes = sum(map(_cost, held))
        self._sent.clear()
        self._asking.clear()
        self._parts.clear()
        self._frames_before = self._snapshot_frames
        self._call_asks_answered = self._call_requests_dropped = 0

    def next_to_send(self) -> bytes:
        request = self._unsent.popleft()
        self._sent.append(request)
        if request.kind == "ask":
            self._asking.append(request)
        return request.payload

    def on_update(self, update: v1.SceneUpdate) -> None:
        """Also makes its counts run from the start of the stream, not of the call."""
        self._opening.ids = update.ids
        update.ClearField("ids")
        while self._asking and self._call_asks_answered < update.asks:
            self._call_asks_answered += 1
            ask = self._asking.popleft()
            ask.answered = True
            self._asks_answered = max(self._asks_answered, ask.asks)
        update.asks = self._asks_answered
        update.frames += self._frames_before

    def on_snapshot_part(self, part: v1.SnapshotPart) -> None:
        self._parts.append(part.data)
        if not part.last:
            return
        self.snapshot = b"".join(self._parts)
        self._parts.clear()
        while self._sent and self._call_requests_dropped < part.requests:
            self._call_requests_dropped += 1
            request = self._sent.popleft()
            self._held_bytes -= _cost(request)
            self._snapshot_frames += request.kind == "frame"
            request.answered |= request.kind != "ask"

    def _add(self, request: Request) -> Request:
        self._unsent.append(request)
        self._held_bytes += _cost(request)
        self._bytes_since_take += _cost(request)
        if request.kind == "take_snapshot":
            self._bytes_since_take = 0
        elif self._bytes_since_take >= min(_SNAPSHOT_EVERY_BYTES, self._max_held_bytes / 4):
            self.take_snapshot()  # It lets go of everything before it.
        return request


def _cost(request: Request) -> int:
    return 0 if request.kind == "opening" else len(request.payload) + _OVERHEAD_BYTES
