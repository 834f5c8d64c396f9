"""Starting the live game: the server first, and then what it needs, behind its progress page."""

import contextlib
import secrets
import socket
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import uvicorn

from adaptation.shooter.experiments.surface import surface_of
from adaptation.shooter.game import ShooterWithLevels
from adaptation.shooter.live.coach import Coach
from adaptation.shooter.live.connection import MAX_MESSAGE_BYTES
from adaptation.shooter.live.guard import Guard, is_loopback
from adaptation.shooter.live.records import LiveRecords
from adaptation.shooter.live.server import make_app
from infra.actors.pool import actor_pool
from infra.errors import PlaytellError
from infra.network.ports import listening, web_address
from infra.progress import progress
from readers.inputs.records import find_session
from readers.interface import Cohort, SetUp
from readers.materials import materials_for
from readers.posterior.from_measures import NAME, trained_posterior
from readers.posterior.model import Reading
from readers.scoring import keep
from sim.lab import Job, Lab
from warehouse import Workspace
from warehouse.storage.landing import Writer
from warehouse.storage.runs import Run

# Most people ring the alarm, and would be told nothing if their play counted as little as an odd bot's.
_LEAST_TRUST = 0.5
_FOR_PEOPLE = SetUp(
    f"{NAME}-live", "as posterior, but play that rings the alarm counts for half", {}
)


class HostingOptions(NamedTuple):
    host: str = "127.0.0.1"
    port: int = 0
    token: str | None = None
    hosts: Sequence[str] = ()
    consent: str | None = None  # given for the study
    seconds: float | None = None
    watch: str | None = None


def _coach(job: Job, seconds: float | None) -> Coach:
    """Ray runs only if something must be trained, and has stopped by the time that anyone plays."""
    with actor_pool(job.workers) as pool:
        lab = Lab(job, ShooterWithLevels(), pool)
        with progress("compiling the game", 1):
            lab.simulator.prepare()
        reader = replace(
            trained_posterior(materials_for(lab, any_stored=True)),
            set_up=_FOR_PEOPLE,
            least_trust=_LEAST_TRUST,
        )
        surface = surface_of(lab, any_stored=True)

    def read(run: Run, ids: Sequence[str]) -> Reading:
        run.use(ids, "live")
        cohort, reading = Cohort.of(lab.game, ids), reader.beliefs(ids)
        keep(run, lab.game, reader.set_up, "live", cohort, reader.findings(cohort, reading))
        return reading

    return Coach(read, surface, seconds)


@contextlib.contextmanager
def hosting(
    job: Job, options: HostingOptions, announce: Callable[[str], None]
) -> Iterator[threading.Thread]:
    """Yields the server's thread once people can play. Levels cut short by the end are kept as abandoned."""
    exposed = not is_loopback(options.host) or options.hosts
    token = options.token or (secrets.token_urlsafe(16) if exposed else None)
    if token and not (
        len(token) >= 8 and token.isascii() and token.replace("-", "").replace("_", "").isalnum()
    ):
        raise PlaytellError("The token must be at least 8 letters, digits, - or _.")
    shown = [find_session(Workspace(job.workspace), options.watch)[0]] if options.watch else []
    with listening(options.host, options.port) as listener:
        records = LiveRecords(Writer(job.workspace), options.consent)
        hosts = [options.host, *options.hosts, *([socket.gethostname()] if token else [])]
        config = uvicorn.Config(
            Guard(make_app(records, shown), token, hosts),
            log_level="error",
            ws_max_size=8 * MAX_MESSAGE_BYTES,
            ws_per_message_deflate=False,
            timeout_graceful_shutdown=5,
        )
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=[[listener.dup()]], daemon=True)
        thread.start()
        try:
            page = f"watch/{shown[0]}" if shown else ""
            announce(f"{web_address(listener)}/{page}" + (f"?token={token}" if token else ""))
            if not shown:
                records.coach = _coach(job, options.seconds)
            yield thread
        finally:
            server.should_exit = True
            thread.join()
            records.close()
