"""Twenty people playing at once, whose levels all end together. The clients share the server's cores."""

import asyncio
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx2
from websockets.asyncio.client import connect

PLAYERS, SECONDS, LEVELS = 20, 30, 2


async def steer(socket) -> None:
    while True:
        await socket.send(
            json.dumps({"toward": [random.uniform(0, 480), random.uniform(450, 700)]})
        )
        await asyncio.sleep(1 / 30)


async def play(url: str, cookie: str) -> tuple[float, float]:
    """Steps a second, and the seconds from the last of them until the next level was ready."""
    async with connect(
        f"{url.replace('http', 'ws')}api/play", additional_headers={"Cookie": cookie}, proxy=None
    ) as socket:
        await socket.recv()
        began, steering = time.monotonic(), asyncio.create_task(steer(socket))
        message = await socket.recv()
        while message.startswith('{"scene"'):
            last, ended = message, time.monotonic()
            message = await socket.recv()
        steering.cancel()
        assert json.loads(message)["state"]["next"]
        return json.loads(last)["scene"]["frame"] / (ended - began), time.monotonic() - ended


async def measure(url: str) -> None:
    cookies = [
        httpx2.get(f"{url}api/state", trust_env=False).headers["set-cookie"].split(";")[0]
        for _ in range(PLAYERS)
    ]
    for level in range(LEVELS):
        rates, waits = zip(
            *await asyncio.gather(*(play(url, cookie) for cookie in cookies)), strict=True
        )
        print(
            f"level {level + 1}: {min(rates):.1f} steps a second for the slowest of {PLAYERS}; the next level "
            f"after {statistics.median(waits):.2f} s (median) and {max(waits):.2f} s (longest)"
        )


with tempfile.TemporaryDirectory() as folder:
    workspace = sys.argv[1] if len(sys.argv) > 1 else f"{folder}/workspace"
    command = [
        Path(sys.executable).with_name("playtell"),
        "play",
        "--port",
        "0",
        "--seconds",
        str(SECONDS),
    ]
    with subprocess.Popen(
        [*command, "--workspace", workspace], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            address, started = server.stdout.readline().strip(), time.monotonic()
            while (
                httpx2.get(f"{address}api/state", trust_env=False, timeout=60).json()["step"]
                == "preparing"
            ):
                time.sleep(1)
            print(f"prepared in {time.monotonic() - started:.0f} s")
            asyncio.run(measure(address))
        finally:
            server.terminate()
