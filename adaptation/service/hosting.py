"""Starting and stopping the service."""

import contextlib
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import uvicorn
from filelock import Timeout

from adaptation.forecasting import ForecastRequest, SkillForecaster
from adaptation.knob import knob_of
from adaptation.service.app import make_service_app
from adaptation.service.experiments import live_experiments
from adaptation.service.service import LiveService
from adaptation.service.upkeep import Upkeep
from infra.actors.pool import InProcess
from infra.errors import PlaytellError
from infra.network.ports import listening, web_address
from infra.network.tokens import check_token, lasting_token
from infra.progress import note
from readers.inputs.cohorts import games_with_attempts
from readers.skill.attempts import load_attempts
from readers.skill.stored import fit_skill, latest_fit, prior_model
from sim.lab import Job, Lab
from sim.plugin.simulator import PlugIn
from warehouse import Workspace
from warehouse.folder import WorkspaceFolder
from warehouse.logs.events import service_lock
from warehouse.storage.landing import Writer

_STOPPING_S = 10  # for the requests under way
_LOCK_WAIT_S = 5  # A command may hold the lock for a moment.
# Each of an answer's system calls gives up the interpreter, and by default would wait 5 ms for a loading thread.
_SWITCH_INTERVAL_S = 0.0002


def _plug_ins(path: Path, files: Sequence[Path]) -> dict[str, PlugIn]:
    """By game. A knob that has not been measured yet is measured now."""
    plug_ins = {}
    for file in files:
        plug_in = PlugIn(file.expanduser().absolute(), path)
        if plug_in.game.challenge:
            knob_of(Lab(Job(workspace=path), plug_in, InProcess()), any_stored=True)
        plug_in.close()
        plug_ins[plug_in.game.name] = plug_in
    return plug_ins


def _fit_unfitted(workspace: Workspace) -> None:
    """Otherwise the first answers would ignore the logs."""
    for game in games_with_attempts(workspace):
        if not latest_fit(workspace, game):
            fit_skill(workspace, game)


def _compile_kernels(writer: Writer) -> None:
    forecaster = SkillForecaster(prior_model(), load_attempts(writer.workspace, "", players=[]))
    forecaster.chances([ForecastRequest(None, [], ["any"], False)])


def serve_api(
    path: Path,
    host: str,
    port: int,
    files: Sequence[Path],
    upkeep: Upkeep,
    announce: Callable[[str], None],
) -> None:
    """Serve until interrupted. The address is announced once requests can be answered."""
    token, experiments = os.environ.get("PLAYTELL_TOKEN"), live_experiments()
    check_token(token)
    with listening(host, port) as listener, contextlib.ExitStack() as stack:
        writer, folder = Writer(path), WorkspaceFolder(path)
        try:
            stack.enter_context(service_lock(folder).acquire(_LOCK_WAIT_S, blocking=True))
        except Timeout:
            raise PlaytellError(f"Another `playtell api` is serving {folder.path}.") from None
        if not token:
            # It is not the live game's token, which every participant is given.
            token = lasting_token(folder.path / ".api-token")
            note(f"The token is in {folder.path / '.api-token'}.")
        _fit_unfitted(writer.workspace)
        _compile_kernels(writer)
        service = LiveService(path, _plug_ins(path, files), experiments, upkeep)
        config = uvicorn.Config(
            make_service_app(service, token),
            log_level="error",
            access_log=False,
            ws="none",
            timeout_graceful_shutdown=_STOPPING_S,
        )
        sys.setswitchinterval(_SWITCH_INTERVAL_S)
        announce(web_address(listener))
        with contextlib.suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])
