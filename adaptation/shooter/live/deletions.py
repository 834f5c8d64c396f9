"""Deleting a player's data at their request, so that neither a closed page nor a stopped server loses the request."""

import atexit
import contextlib
import os
import threading
from concurrent.futures import Future, wait
from pathlib import Path

from infra.errors import PlaytellError
from infra.files import replace_file
from infra.progress import note
from sim.shooter.description import GAME
from warehouse import Workspace
from warehouse.folder import WorkspaceFolder
from warehouse.games.description import tombstone
from warehouse.upkeep import forgetting

_STORED_PLAYERS = """SELECT player_id FROM sessions SEMI JOIN live_sessions USING (session_id)
                     UNION SELECT player_id FROM participants"""
_INTERRUPTED = 130  # the exit status after Ctrl-C


class DeletionFailed(PlaytellError):
    pass


class Deletions:
    """A request is an empty file, named by the player's tombstone, from when it is made until it is met."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._folder = workspace, WorkspaceFolder(workspace.path)
        self._running: dict[str, Future[None]] = {}
        self._lock = threading.Lock()

    def _request_file(self, player: str) -> Path:
        return self._folder.path / f".deleting-{tombstone(GAME.name, player)}"

    def _stored_players(self) -> set[str]:
        return {row["player_id"] for row in self._workspace.rows(_STORED_PLAYERS)}

    def is_requested(self, player: str) -> bool:
        return self._request_file(player).exists()

    def is_unfinished(self, player: str) -> bool:
        """For a player whose deletion has begun, here or by the host's `forget`."""
        return self.is_requested(player) or player in self._stored_players()

    def request(self, player: str) -> None:
        replace_file(self._request_file(player), b"", durably=True)

    def start(self, player: str) -> Future[None]:
        """Begin or join their deletion. It has its own thread, so that others' levels are saved meanwhile."""
        with self._lock:
            if player not in self._running:
                outcome = self._running[player] = Future()
                outcome.set_running_or_notify_cancel()  # so that no waiter can cancel it
                threading.Thread(target=self._run, args=[player, outcome], daemon=True).start()
            return self._running[player]

    def _run(self, player: str, outcome: Future[None]) -> None:
        failure = None
        try:
            self._delete(player)
        except Exception as error:
            note(f"The data of {player} is not deleted yet: {error}")
            failure = DeletionFailed("The server could not finish deleting. Its terminal says why.")
        with self._lock:
            del self._running[player]
        if failure:
            outcome.set_exception(failure)
        else:
            outcome.set_result(None)

    def _delete(self, player: str) -> None:
        with self._folder.upkeep_lock():  # the host's `forget` may be doing the same work
            is_unfinished = self.is_unfinished(player)
        if is_unfinished:
            forgetting.forget(self._folder.path, player, GAME.name)
        self._request_file(player).unlink(missing_ok=True)

    def resume(self) -> None:
        """Start the deletions that an earlier server left unfinished."""
        if not any(self._folder.path.glob(".deleting-*")):
            return
        # One that was stopped at its very end has left rows in a retired generation only.
        with self._folder.lock():
            self._folder.remove_retired()
        for player in filter(self.is_requested, self._stored_players()):
            self.start(player)

    def finish(self) -> None:
        """Wait for those under way, unless the host presses Ctrl-C."""
        with self._lock:
            running = list(self._running.values())
        if not running:
            return
        with contextlib.suppress(KeyboardInterrupt):
            note(
                "Finishing a deletion that a player asked for. Press Ctrl-C again to stop at once."
            )
            wait(running)
        if not all(outcome.done() for outcome in running):
            note("A player's data is not deleted yet. The next `playtell play` finishes that.")
            atexit.register(self._exit_if_running)

    def _exit_if_running(self) -> None:
        """The interpreter would abort if it shut down around a thread that is inside DuckDB."""
        if self._running:
            os._exit(_INTERRUPTED)
