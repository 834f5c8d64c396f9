"""One WebSocket: controls come in, and the level goes out a frame at a time."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from pydantic import ValidationError
from starlette.websockets import WebSocket

from adaptation.shooter.live.match import Match, PageInput
from sim.shooter import constants as c
from sim.shooter.scenes import scene, setting

MAX_MESSAGE_BYTES = 512
_MESSAGES_A_SECOND, _BURST = 120, 400  # the rate and the size of a token bucket
_CATCH_UP_FRAMES = 12  # after a longer stall, the game slows rather than skipping ahead
_LONGEST_PAUSE_S, LONGEST_STALL_S = 1800, 20
_HEARTBEAT_S = 0.2
_CHECK_EVERY_S = 2
BAD_MESSAGE, TOO_BIG, REPLACED, GIVEN_UP, STALE_PAGE = 1008, 1009, 4000, 4001, 4002
REASONS = {
    REPLACED: "This level was stopped from another tab. It does not count.",
    GIVEN_UP: "The level was left waiting too long, so it was stopped. It does not count.",
}


async def _listen(socket: WebSocket, match: Match) -> int | None:
    """Take the page's controls. Return the code to close with, or None if the page has gone."""
    credit, last = float(_BURST), time.monotonic()
    while True:
        message = await socket.receive()
        if message["type"] != "websocket.receive":
            return None
        now, text = time.monotonic(), message.get("text") or ""
        credit, last = min(credit + (now - last) * _MESSAGES_A_SECOND, _BURST) - 1, now
        if len(text) > MAX_MESSAGE_BYTES:
            return TOO_BIG
        if credit < 0:
            return BAD_MESSAGE
        try:
            given = PageInput.model_validate_json(text)
        except ValidationError:
            return BAD_MESSAGE
        if given.seen is not None:
            match.link.confirm(given.seen)
        if not match.link.stalled_at:  # else it was sent before the page knew
            match.take(given)


async def _tick(socket: WebSocket, match: Match) -> int | None:
    """Step the level by the server's clock. Only what the page has seen counts, the end included."""
    link = match.link

    async def send(**message: object) -> None:
        await socket.send_json({**message, "tick": link.stamp(match.frames)})

    await send(setting=setting(match.level), scene=scene(match.playthrough))
    due = stepped = time.monotonic()
    beat_at, patience_s = 0.0, 0
    while not (match.over and link.frames_seen == match.frames):
        now = time.monotonic()
        at_rest = match.held.paused and link.frames_seen == match.frames
        if link.has_just_stalled(at_rest):
            patience_s = _LONGEST_PAUSE_S if at_rest else LONGEST_STALL_S
            match.rewind()
            await send(scene=scene(match.playthrough), rewound=True)
        if now > stepped + _LONGEST_PAUSE_S or now > (link.stalled_at or now) + patience_s:
            return GIVEN_UP
        if match.held.paused or match.over:
            due = now + 1 / c.FPS
            if now > beat_at and not (link.stalled_at or match.over):
                beat_at = now + _HEARTBEAT_S
                await send(paused=True)
        elif due <= now:
            due, stepped, beat_at = max(due, now - _CATCH_UP_FRAMES / c.FPS), now, 0
            while due <= now and not match.over:
                match.step()
                due += 1 / c.FPS
            await send(scene=scene(match.playthrough), last=match.over)
        await asyncio.sleep(max(due - time.monotonic(), 0))
    return None


async def play(
    socket: WebSocket, match: Match, replaced: asyncio.Event, check: Callable[[], Awaitable[None]]
) -> int | None:
    """Play until the level or the connection ends. If there was a fault, return the code to close with.

    `check` is called now and then, and raises if the player may not go on.
    """

    async def keep_checking() -> int | None:
        while True:
            await asyncio.sleep(_CHECK_EVERY_S)
            await check()

    async def give_way() -> int | None:
        await replaced.wait()
        return REPLACED

    match.held = PageInput(paused=match.link.confirms)  # a page counts down first
    tasks = [
        asyncio.create_task(work)
        for work in (_listen(socket, match), _tick(socket, match), give_way(), keep_checking())
    ]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        return done.pop().result()
    finally:
        for task in tasks:
            task.cancel()
        match.rewind()
