"""How many requests to have in flight, and how fast to start them."""

import asyncio
import collections
import contextlib
import math
import time
from collections.abc import AsyncIterator

from aiolimiter import AsyncLimiter

_MEMORY_S = 2.0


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
        """The concurrency that recent answers amount to, by Little's law."""
        span = max(_MEMORY_S, 4 * self._latency)
        while self._answered_at and self._answered_at[0] < time.monotonic() - span:
            self._answered_at.popleft()
        return len(self._answered_at) / span * self._latency if self._answered_at else 0.0

    def answered(self, latency: float) -> None:
        self._latency = (
            latency if math.isinf(self._latency) else 0.9 * self._latency + 0.1 * latency
        )
        self._best_latency = min(self._best_latency, self._latency)
        self._answered_at.append(time.monotonic())
        self._sustained()
        self._answers_in_a_row += 1
        self._refusals_in_a_row = 0
        if self._active + 1 >= self.limit and self._latency < 3 * self._best_latency + 0.05:
            fastest = min((16 / self.limit) ** 3, 1.0) + 0.02
            growth = min(0.008 * (1 + (self._answers_in_a_row / 100) ** 2), fastest)
            self.limit = min(self.limit + growth, self._most)

    def crowded(self) -> bool:
        """The requests in flight do not fit in the server together, and never will. False if there is only one."""
        could_shrink, self._most = self._most > 1, max(min(self._most, int(self.limit)) - 1, 1)
        self.limit = min(self.limit, self._most)
        return could_shrink

    def pushed_back(self) -> float:
        """Shrink, and say how long the refused request should go on holding its slot.

        A refusal comes back at once. Passing the slot straight on would send a storm of them.
        """
        self.limit = max(self.limit - 0.5, min(self._sustained(), self.limit * 0.98), 1.0)
        self._answers_in_a_row = 0
        self._refusals_in_a_row += 1
        rounds = min(self._refusals_in_a_row // max(int(self.limit), 2), 12)
        return (0.1 if math.isinf(self._latency) else max(self._latency, 0.02)) * 2**rounds


class RateLimiter:
    """A limit a minute, spread evenly: servers also enforce theirs over shorter spans."""

    def __init__(self, limit: float | None) -> None:
        self._bucket = AsyncLimiter(limit / 600, 0.1) if limit else None
        self._turn = asyncio.Lock()

    async def take(self, amount: float) -> None:
        if self._bucket:
            async with self._turn:
                while amount > 0:
                    await self._bucket.acquire(part := min(amount, self._bucket.max_rate))
                    amount -= part
