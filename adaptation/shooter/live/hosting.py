"""Starting the live game: the server first, and then what it needs, behind its progress page."""

import asyncio
import contextlib
import socket
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import uvicorn
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from adaptation.shooter.live.connection import MAX_MESSAGE_BYTES
from adaptation.shooter.live.guard import Guard, is_loopback
from adaptation.shooter.live.preparing import prepared_coach
from adaptation.shooter.live.records import LiveRecords
from adaptation.shooter.live.server import make_app
from infra.network.ports import listening, web_address
from infra.network.tokens import check_token, lasting_token
from readers.inputs.records import find_session
from sim.lab import Job
from warehouse import Workspace
from warehouse.storage.landing import Writer

_STOPPING_S = 5  # for the requests under way


class HostingOptions(NamedTuple):
    host: str = "127.0.0.1"
    port: int = 0
    token: str | None = None
    hosts: Sequence[str] = ()
    consent: str | None = None  # given for the study
    seconds: int | None = None
    watch: str | None = None
    no_pacing: bool = False


class _StopPlainly:
    """Uvicorn cancels the requests that outlast its stopping, and would answer each with a 500 and a traceback."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        has_answered = False

        async def answer(message: Message) -> None:
            nonlocal has_answered
            has_answered = True
            await send(message)

        try:
            await self._app(scope, receive, answer)
        except asyncio.CancelledError:
            if scope["type"] == "http" and not has_answered:
                await PlainTextResponse("The server is stopping.", 503)(scope, receive, send)


@contextlib.contextmanager
def hosting(
    job: Job, options: HostingOptions, announce: Callable[[str], None]
) -> Iterator[threading.Thread]:
    """Yields the server's thread once people can play. Levels cut short by the end are kept as abandoned."""
    exposed = not is_loopback(options.host) or options.hosts
    token = options.token
    check_token(token)
    shown = [find_session(Workspace(job.workspace), options.watch)[0]] if options.watch else []
    with listening(options.host, options.port) as listener:
        records = LiveRecords(
            Writer(job.workspace), options.consent, not options.no_pacing, options.seconds
        )
        token = token or (
            lasting_token(records.writer.workspace.path / ".token") if exposed else None
        )
        hosts = [options.host, *options.hosts, *([socket.gethostname()] if token else [])]
        config = uvicorn.Config(
            Guard(_StopPlainly(make_app(records, shown)), token, hosts),
            log_level="error",
            ws_max_size=8 * MAX_MESSAGE_BYTES,
            ws_per_message_deflate=False,
            timeout_graceful_shutdown=_STOPPING_S,
        )
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=[[listener.dup()]], daemon=True)
        thread.start()
        try:
            page = f"watch/{shown[0]}" if shown else ""
            announce(f"{web_address(listener)}/{page}" + (f"?token={token}" if token else ""))
            records.deletions.resume()
            if not shown:
                records.coach = prepared_coach(job)
            yield thread
        finally:
            records.deletions.finish()  # while the player's page can still be told
            server.should_exit = True
            thread.join()
            records.close()
