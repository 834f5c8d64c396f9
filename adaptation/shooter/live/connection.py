"""One WebSocket: controls come in, and the level goes out a frame at a time."""

import asyncio
import time

from pydantic import ValidationError
from starlette.websockets import WebSocket

from adaptation.shooter.live.match import Input, Match
from sim.shooter import constants as c
from sim.shooter.scenes import scene, setting

MAX_MESSAGE_BYTES = 512
_MESSAGES_A_SECOND, _BURST = 120, 400
_CATCH_UP_FRAMES = 12  # after a longer stall, the game slows rather than skipping ahead
_LONGEST_PAUSE_S = 1800
BAD_MESSAGE, TOO_BIG, REPLACED = 1008, 1009, 4000


async def _listen(socket: WebSocket, match: Match) -> int | None:
    """Returns the code to close with, or None if the other side has gone."""
    credit, last = float(_BURST), time.monotonic()
    while (message := await socket.receive())["type"] == "websocket.receive":
        now, text = time.monotonic(), message.get("text") or ""
        credit, last = min(credit + (now - last) * _MESSAGES_A_SECOND, _BURST) - 1, now
        if len(text) > MAX_MESSAGE_BYTES:
            return TOO_BIG
        if credit < 0:
            return BAD_MESSAGE
        try:
            match.take(Input.model_validate_json(text))
        except ValidationError:
            return BAD_MESSAGE
    return None


async def _tick(socket: WebSocket, match: Match) -> int | None:
    """The server's clock sets the pace, whatever the browser does."""
    await socket.send_json({"setting": setting(match.level), "scene": scene(match.playthrough)})
    due = stepped = time.monotonic()
    while not match.over and (now := time.monotonic()) < stepped + _LONGEST_PAUSE_S:
        if match.held.paused:
            due = now + 1 / c.FPS
        elif due <= now:
            due, stepped = max(due, now - _CATCH_UP_FRAMES / c.FPS), now
            while due <= now and not match.over:
                match.step()
                due += 1 / c.FPS
            await socket.send_json({"scene": scene(match.playthrough)})
        await asyncio.sleep(max(due - time.monotonic(), 0))
    return None if match.over else BAD_MESSAGE


async def play(socket: WebSocket, match: Match, replaced: asyncio.Event) -> int | None:
    """Until the level or the connection ends. Returns the code to close with, if there was a fault."""

    async def give_way() -> int | None:
        await replaced.wait()
        return REPLACED

    tasks = [
        asyncio.create_task(work)
        for work in (_listen(socket, match), _tick(socket, match), give_way())
    ]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        return done.pop().result()
    finally:
        for task in tasks:
            task.cancel()
