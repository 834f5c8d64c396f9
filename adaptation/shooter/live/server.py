"""The routes of the live game. A player is known by a secret cookie, and only its digest is stored."""

import asyncio
import contextlib
import secrets
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from fastapi import Body, FastAPI, HTTPException, Request, Response, WebSocket, WebSocketDisconnect
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import StrictInt
from starlette.requests import HTTPConnection

from adaptation.shooter.live import connection, pages
from adaptation.shooter.live.deletions import DeletionFailed
from adaptation.shooter.live.guard import set_cookie
from adaptation.shooter.live.link import PageLink
from adaptation.shooter.live.records import LiveRecords, OutOfTurn, StalePage
from infra import progress
from infra.digests import digest
from infra.errors import PlaytellError
from sim.shooter.scenes import drawing_script
from warehouse.report.page.rendering import REPORT_FILES

MAX_PLAYERS = 100  # at once
_STATIC = Path(__file__).with_name("static")
_FULL = 1013
_DELETION_WAIT_S = 2  # well within what a proxy, or a server that is stopping, allows a request


class _OpenLevel(NamedTuple):
    replaced: asyncio.Event  # It is set to stop the level.
    turn: asyncio.Lock  # It is held until the level has been handed in.


class _Site:
    def __init__(self, records: LiveRecords, shown: Collection[str]) -> None:
        self._records, self._shown = records, shown
        self._cookie = "playtell-player" if records.consent is None else "playtell-participant"
        self._playing: dict[str, _OpenLevel] = {}

    def _player_with(self, key: str) -> str:
        return digest(self._cookie, key)[:12]

    def _player(self, request: HTTPConnection) -> str | None:
        key = request.cookies.get(self._cookie)
        return self._player_with(key) if key else None

    def _known(self, request: HTTPConnection) -> str:
        """A page says whose `code` it is showing, since another tab may have changed the cookie."""
        player = self._player(request)
        if not player:
            raise OutOfTurn("Reload the page. The game needs a cookie to know whose turn it is.")
        if request.query_params.get("code", player) != player:
            raise OutOfTurn(
                "Someone else is using this browser now, so this tab could not do that."
            )
        return player

    async def _state(self, player: str) -> dict[str, Any]:
        return await self._records.do(pages.state_of, self._records, player)

    async def state(self, request: Request, response: Response) -> dict[str, Any]:
        records, player = self._records, self._player(request)
        if self._shown:
            return {"step": "watching", "sessions": list(self._shown)}
        is_forgotten = player is not None and await records.do(records.is_forgotten, player)
        if not records.coach and not is_forgotten:
            return {"step": "preparing", **progress.latest}
        if not player:
            key = secrets.token_urlsafe(24)
            set_cookie(request, response, self._cookie, key, "strict")
            player = self._player_with(key)
            await records.do(records.welcome, player)
        return await self._state(player)

    async def consent(
        self, request: Request, shown: str = "", scripted: bool = True
    ) -> dict[str, Any]:
        player = self._known(request)
        await self._records.do(self._records.enrol, player, scripted, shown)
        return await self._state(player)

    async def answers(
        self, request: Request, given: Annotated[dict[str, StrictInt], Body()]
    ) -> dict[str, Any]:
        player = self._known(request)
        await self._records.do(self._records.answer, player, given)
        return await self._state(player)

    async def _end_level(self, player: str) -> None:
        if player in self._playing:
            replaced, turn = self._playing[player]
            replaced.set()
            async with turn:
                if player in self._playing and self._playing[player].replaced is replaced:
                    del self._playing[player]

    async def leave(self, request: Request, response: Response) -> None:
        if self._player(request):
            await self._end_level(self._known(request))
        response.delete_cookie(self._cookie)

    async def forget(self, request: Request) -> dict[str, Any]:
        """The page asks again until it is done. The cookie stays, so a reload shows how far it has got."""
        records, player = self._records, self._known(request)
        await self._end_level(player)
        await records.do(records.request_deletion, player)
        deletion = asyncio.wrap_future(records.deletions.start(player))
        try:
            await asyncio.wait_for(deletion, _DELETION_WAIT_S)
        except TimeoutError:
            return pages.deletion_state(records, player, is_finished=False)
        return pages.deletion_state(records, player, is_finished=True)

    def replay(self, request: Request, session: str) -> Response:
        workspace = self._records.writer.workspace
        if session not in self._shown and not pages.may_watch(
            workspace, session, self._player(request)
        ):
            raise HTTPException(
                404,
                "This replay is someone else's, or is no longer here. You can watch your own levels, and any bot's.",
            )
        return JSONResponse(
            pages.replay_of(workspace, session, self._player(request))
            | {"playable": not self._shown}
        )

    async def _play_level(
        self,
        socket: WebSocket,
        player: str,
        scripted: bool,
        confirms: bool,
        replaced: asyncio.Event,
    ) -> None:
        records = self._records
        match = await records.do(records.start, player, scripted)
        match.link = PageLink(confirms)
        try:
            fault = await connection.play(
                socket, match, replaced, lambda: records.do(records.refuse_forgotten, player)
            )
        finally:
            records.hand_in(match)
        if match.over:
            await socket.send_json({"state": await self._state(player)})
        await socket.close(fault or 1000, connection.REASONS.get(fault or 0))

    async def play(self, socket: WebSocket, scripted: bool = True, confirms: bool = False) -> None:
        """Play counts as scripted unless the page says otherwise. A second tab takes over from the first."""
        await socket.accept()
        with contextlib.suppress(WebSocketDisconnect, RuntimeError):  # both mean that it has closed
            try:
                player, replaced = self._known(socket), asyncio.Event()
                if player not in self._playing and len(self._playing) >= MAX_PLAYERS:
                    return await socket.close(
                        _FULL, "The server is full. Try again in a few minutes."
                    )
                earlier, turn = self._playing.get(player) or (asyncio.Event(), asyncio.Lock())
                earlier.set()
                self._playing[player] = _OpenLevel(replaced, turn)
                try:
                    async with turn:
                        await self._play_level(socket, player, scripted, confirms, replaced)
                finally:
                    if not replaced.is_set():
                        del self._playing[player]
            except StalePage as error:
                await socket.close(connection.STALE_PAGE, str(error))
            except PlaytellError as error:
                await socket.close(connection.BAD_MESSAGE, _explained(error))


def _explained(error: Exception) -> str:
    """Other errors may name the server's files, so they go to its terminal."""
    if isinstance(error, OutOfTurn | DeletionFailed):
        return str(error)
    progress.note(str(error))
    return "The server could not do that. Its terminal says why."


def _error_response(_: Request, error: Exception) -> Response:
    body = {"detail": _explained(error), "isStale": isinstance(error, StalePage)}
    return JSONResponse(body, 409 if isinstance(error, OutOfTurn) else 500)


def make_app(records: LiveRecords, shown: Collection[str] = ()) -> FastAPI:
    """`shown` are people's sessions that any visitor may watch."""
    app, site = FastAPI(openapi_url=None), _Site(records, shown)
    app.exception_handler(PlaytellError)(_error_response)
    app.get("/")(lambda: FileResponse(_STATIC / "index.html"))
    app.get("/watch/{_session}")(lambda _session: FileResponse(_STATIC / "watch.html"))
    app.get("/draw.js")(lambda: Response(drawing_script(), media_type="text/javascript"))
    app.get("/replay.js")(lambda: FileResponse(REPORT_FILES / "replay.js"))
    app.mount("/static", StaticFiles(directory=_STATIC))
    app.get("/api/state")(site.state)
    app.post("/api/consent")(site.consent)
    app.post("/api/answers")(site.answers)
    app.post("/api/leave")(site.leave)
    app.post("/api/forget")(site.forget)
    app.get("/api/bots")(lambda: pages.some_bots(records.writer.workspace))
    app.get("/api/sessions/{session}")(site.replay)
    app.websocket("/api/play")(site.play)
    return app
