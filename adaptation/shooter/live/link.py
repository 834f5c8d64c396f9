"""What a page has confirmed that it was shown, and how long that took."""

import time
from collections import deque
from typing import NamedTuple

import numpy as np

_SILENT_S = 1.0  # A page that confirms nothing for this long has stalled.
_LONGEST_GAP_S = 0.1  # a longer one is the server's own, and is not held against the page


class _Sent(NamedTuple):
    tick: int
    frames: int  # that had been played
    at: float
    clock: float


class PageLink:
    """Tracks which messages a page has acknowledged.

    Every message has a `tick`, and the page sends back the latest. A client that does not do so is
    never waited for.
    """

    def __init__(self, confirms: bool = False) -> None:
        self.confirms = confirms
        self.frames_seen = self.stalls = 0
        self.stalled_at: float | None = None
        self._waiting: deque[_Sent] = deque()
        self._trips_ms: list[float] = []
        self._tick, self._clock, self._looked_at = 0, 0.0, time.monotonic()

    def stamp(self, frames: int) -> int:
        """Number a message that shows the level after so many frames."""
        self._tick += 1
        if self.confirms:
            self._waiting.append(_Sent(self._tick, frames, time.monotonic(), self._clock))
        else:
            self.frames_seen = frames
        return self._tick

    def confirm(self, tick: int) -> None:
        while self._waiting and self._waiting[0].tick <= tick:
            sent = self._waiting.popleft()
            self.frames_seen = sent.frames
            if sent.tick == tick and not self.stalled_at:
                self._trips_ms.append(1000 * (time.monotonic() - sent.at))
        if not self._waiting:
            self.stalled_at = None

    def has_just_stalled(self, is_paused: bool) -> bool:
        """Detect a stall. What was sent is then written off, until the next message is confirmed."""
        now = time.monotonic()
        self._clock += min(now - self._looked_at, _LONGEST_GAP_S)
        self._looked_at = now
        if self.stalled_at or not self._waiting or self._clock < self._waiting[0].clock + _SILENT_S:
            return False
        self._waiting.clear()
        self.stalled_at = now
        if not is_paused:
            self.stalls += 1
        return True

    def lag(self) -> dict[str, float] | None:
        """Summarise the round trips as a row of `live_lag`."""
        if not self._trips_ms:
            return None
        usual, worst = np.quantile(self._trips_ms, [0.5, 0.95]).tolist()
        return {"lag_ms": usual, "worst_lag_ms": worst, "stalls": self.stalls}
