"""The LLM reader against a server with 200 ms latency and a hidden limit of 100 requests a second.

Usage: python -m benchmarks.llm [pace] [memory]
"""

import collections
import sys
import tempfile
import time

from benchmarks.processes import playtell
from tests.fake_server import FakeServer, failure
from warehouse import Workspace

LIMIT = 100


class Limiter:
    """Three ways that servers count: a bucket of one second's worth, a sliding or a fixed second."""

    def __init__(self, kind: str) -> None:
        self.kind, self.tokens, self.then = kind, float(LIMIT), time.monotonic()
        self.admitted: collections.deque[float] = collections.deque(maxlen=LIMIT)

    def __call__(self, body: object) -> object:
        now = time.monotonic()
        self.tokens, self.then = min(self.tokens + (now - self.then) * LIMIT, LIMIT), now
        oldest = self.admitted[0] if len(self.admitted) == LIMIT else 0.0
        room = {
            "bucket": self.tokens >= 1,
            "sliding": now - oldest >= 1,
            "fixed": int(now) > oldest,
        }
        if not room[self.kind]:
            return failure(429, "slow down", **{"Retry-After": "1"})
        self.tokens -= 1
        self.admitted.append(now)
        return None


def read(folder: str, server: FakeServer, model: str, sessions: int, *more: str) -> float:
    options = ["--reader", "llm", "--model", model, "--test", str(sessions), "--workspace", folder]
    return playtell("read", *options, *more, OPENAI_BASE_URL=server.url).peak_mb


def pace(folder: str) -> None:
    for kind in ("bucket", "sliding", "fixed"):
        with FakeServer() as server:
            server.latency, server.intercept = 0.2, Limiter(kind)
            read(folder, server, kind, 1000)
        (row,) = Workspace(folder).rows(
            """SELECT count_if(status = 'ok') / (max(epoch(sent_at) + latency_s) - min(epoch(sent_at)))
                   AS rate, avg((status = 'rate_limited')::INT) AS refused
               FROM llm_attempts WHERE model = ?""",
            [kind],
        )
        print(f"{kind:8} {row['rate'] / LIMIT:.1%} of the limit, {row['refused']:.1%} refused")


def memory(folder: str) -> None:
    # The sessions are played first, so that Ray is no part of either figure.
    playtell("read", "--reader", "rule", "--test", "10000", "--workspace", folder)
    with FakeServer() as server:
        small, large = (read(folder, server, f"m{n}", n, "--repeats", "1") for n in (1000, 10_000))
    print(f"memory   {small:.0f} MB for 1,000 sessions, {large / small:.2f} times that for 10,000")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as workspace:
        playtell("read", "--reader", "rule", "--workspace", workspace)
        for name in sys.argv[1:] or ("pace", "memory"):
            {"pace": pace, "memory": memory}[name](workspace)
