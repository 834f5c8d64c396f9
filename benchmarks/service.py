"""The service with 100,000 known players and 32 clients, which share the machine with it."""

import asyncio
import itertools
import json
import random
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import playtell
from benchmarks.output import show
from benchmarks.processes import memory_in_use
from tests import planted_attempts
from tests.adaptation.service.client import TOKEN, RunningService

PLAYERS, LEVELS, CLIENTS, CANDIDATES, BATCH = 100_000, 200, 32, 10, 100
_numbers = itertools.count()


def request(method: str, path: str, body: object = None) -> bytes:
    content = b"" if body is None else json.dumps(body).encode()
    head = f"{method} {path} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {TOKEN}\r\n"
    return f"{head}Content-Length: {len(content)}\r\n\r\n".encode() + content


def empty() -> bytes:
    return request("GET", "/healthz")


def next_level() -> bytes:
    first = random.randrange(LEVELS - CANDIDATES)
    levels = [f"L{number}" for number in range(first, first + CANDIDATES)]
    path = f"/v1/games/saga/players/p{random.randrange(PLAYERS)}/next"
    return request("POST", path, {"levels": levels})


def events() -> bytes:
    batch = [
        {
            "id": next(_numbers),
            "player": f"p{random.randrange(PLAYERS)}",
            "level": f"L{random.randrange(LEVELS)}",
            "won": random.random() < 0.5,
        }
        for _ in range(BATCH)
    ]
    return request("POST", "/v1/games/saga/events", {"events": batch})


async def client(port: int, make: Callable[[], bytes], until: float) -> list[float]:
    """It writes HTTP itself, since a library's client would cost more than the server."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    waits = []
    while time.perf_counter() < until:
        message, began = make(), time.perf_counter()
        writer.write(message)
        head = await reader.readuntil(b"\r\n\r\n")
        body = await reader.readexactly(int(head.split(b"content-length: ")[1].split()[0]))
        if not head.startswith(b"HTTP/1.1 200"):
            raise SystemExit(body)
        waits.append(time.perf_counter() - began)
    writer.close()
    return waits


async def load(service: RunningService, make: Callable[[], bytes], seconds: float) -> dict:
    port, until = int(service.address.rpartition(":")[2]), time.perf_counter() + seconds
    clients = asyncio.gather(*(client(port, make, until) for _ in range(CLIENTS)))
    peak = 0.0
    while not clients.done():
        peak = max(peak, await asyncio.to_thread(memory_in_use, service.process, {}))
        await asyncio.sleep(1)
    waits = np.concatenate(await clients)
    return {
        "route": make.__name__,
        "requests_a_second": round(len(waits) / seconds),
        "median_ms": 1000 * np.median(waits),
        "p99_ms": 1000 * np.quantile(waits, 0.99),
        "peak_mb": round(peak),  # with the process of upkeep
    }


def main(path: Path) -> None:
    lab = playtell.open(path)
    log = planted_attempts.shuffled(np.random.default_rng(0), PLAYERS, LEVELS, each=20)
    lab.import_logs(log.table(), game="saga", **planted_attempts.COLUMNS)
    lab.win_chance("saga", None, "L0")  # which fits it
    # The second `next_level` outlasts the minute after which events are moved and the game is loaded again.
    turns = [(empty, 10), (next_level, 10), (events, 20), (next_level, 70), (empty, 10)]
    with RunningService(path) as service:
        rows = [asyncio.run(load(service, make, seconds)) for make, seconds in turns]
    show(rows)
    rates = [row["requests_a_second"] for row in rows]
    print(
        f"next against the empty route: {rates[1] / rates[0]:.2f}, then {rates[3] / rates[4]:.2f}"
    )
    print(f"events a second: {rates[2] * BATCH:,}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder) / "workspace")
