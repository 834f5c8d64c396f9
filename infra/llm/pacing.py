"""How many requests to have in flight, and how fast to start them."""

import asyncio
import collections
import contextlib
import math
import time
from collections.abc import AsyncIterator

from aiolimiter import AsyncLimiter

# benchmarks/llm.py measures how closely a window with these constants finds a server's limit.
_MEMORY_S, _MEMORY_ROUND_TRIPS = 2.0, 4  # answers count as recent for the longer of these
_LATENCY_WEIGHT = 0.1  # of each new answer, in the moving average of latency
# Requests are only queueing once latency exceeds this multiple of the best, plus a slack for very fast servers.
_QUEUEING_RATIO, _QUEUEING_SLACK_S = 3, 0.05
_DOUBLING_UP_TO = 16  # requests in flight; beyond it, growth falls with the cube of the limit
_LEAST_TOP_GROWTH = 0.02  # for each answer, so that a large window can still grow
_REFUSAL_STEP = 0.5  # what a refusal takes off the limit
_CAUTIOUS_GROWTH = (
    0.008  # for each answer just after a refusal, which is about a sixtieth of that step
)
_CONFIDENT_AFTER = 100  # answers in a row, at which that growth has doubled
_LEAST_CUT = (
    0.98  # a refusal shrinks the limit by this factor at least, even if the server sustained more
)
# A refused request keeps its slot for about one latency: this if none is known, and never less than that.
_UNKNOWN_LATENCY_S, _SHORTEST_HOLD_S = 0.1, 0.02
_MOST_DOUBLINGS = 12  # of that time
_SLICE_S = 0.1  # a limit a minute is enforced over spans of this length


class ConcurrencyWindow:
    """A concurrency limit that finds the server's own.

    It doubles each round trip up to 16, and grows ever more gently beyond, since a server's burst
    allowance hides its limit for a while. After the first push-back, an answer adds a
    sixtieth of what a refusal takes away, which holds refusals near 2%, and a long run without one
    speeds the growth up again. A refusal never cuts far below what the server has just sustained, and
    growth pauses while latency shows that requests are only queueing.
    """

    def __init__(self, most: int) -> None:
        self.limit = 1.0
        self._most, self._active = most, 0
        self._freed, self._queue = asyncio.Event(), asyncio.Lock()
        self._answers_in_a_row = math.inf
        self._refusals_in_a_row = 0
        self._latency = self._best_latency = math.inf
        self._answered_at: collections.deque[float] = collections.deque()

    @contextlib.asynccontextmanager
    async def slot(self) -> AsyncIterator[None]:
        async with self._queue:  # first come, first served
            while self._active >= int(self.limit):
                self._freed.clear()
                await self._freed.wait()
            self._active += 1
        try:
            yield
        finally:
            self._active -= 1
            self._freed.set()

    def _sustained(self) -> float:
        """Estimate the concurrency that the recent answers amount to, by Little's law."""
        span = max(_MEMORY_S, _MEMORY_ROUND_TRIPS * self._latency)
        while self._answered_at and self._answered_at[0] < time.monotonic() - span:
            self._answered_at.popleft()
        return len(self._answered_at) / span * self._latency if self._answered_at else 0.0

    def answered(self, latency: float) -> None:
        """Record an answer's latency, and grow the limit if the window is full and the server is keeping up."""
        if math.isinf(self._latency):
            self._latency = latency
        else:
            self._latency = (1 - _LATENCY_WEIGHT) * self._latency + _LATENCY_WEIGHT * latency
        self._best_latency = min(self._best_latency, self._latency)
        self._answered_at.append(time.monotonic())
        self._sustained()  # this drops the answers that are no longer recent
        self._answers_in_a_row += 1
        self._refusals_in_a_row = 0
        is_full = self._active + 1 >= self.limit
        is_queueing = self._latency >= _QUEUEING_RATIO * self._best_latency + _QUEUEING_SLACK_S
        if is_full and not is_queueing:
            fastest = min((_DOUBLING_UP_TO / self.limit) ** 3, 1.0) + _LEAST_TOP_GROWTH
            cautious = _CAUTIOUS_GROWTH * (1 + (self._answers_in_a_row / _CONFIDENT_AFTER) ** 2)
            self.limit = min(self.limit + min(cautious, fastest), self._most)

    def crowded(self) -> bool:
        """Lower the limit for good, as the requests in flight do not fit in the server. False if it is already 1."""
        could_shrink = self._most > 1
        self._most = max(min(self._most, int(self.limit)) - 1, 1)
        self.limit = min(self.limit, self._most)
        return could_shrink

    def pushed_back(self) -> float:
        """Shrink, and say how long the refused request should go on holding its slot.

        A refusal comes back at once. Passing the slot straight on would send a storm of them.
        """
        sustained = min(self._sustained(), self.limit * _LEAST_CUT)
        self.limit = max(self.limit - _REFUSAL_STEP, sustained, 1.0)
        self._answers_in_a_row = 0
        self._refusals_in_a_row += 1
        rounds = min(self._refusals_in_a_row // max(int(self.limit), 2), _MOST_DOUBLINGS)
        latency = _UNKNOWN_LATENCY_S if math.isinf(self._latency) else self._latency
        return max(latency, _SHORTEST_HOLD_S) * 2**rounds


class RateLimiter:
    """Enforces a limit a minute, spread evenly, since servers also enforce theirs over shorter spans."""

    def __init__(self, limit: float | None) -> None:
        self._bucket = AsyncLimiter(limit / (60 / _SLICE_S), _SLICE_S) if limit else None
        self._turn = asyncio.Lock()

    async def take(self, amount: float) -> None:
        if self._bucket:
            async with self._turn:
                while amount > 0:
                    part = min(amount, self._bucket.max_rate)
                    await self._bucket.acquire(part)
                    amount -= part
