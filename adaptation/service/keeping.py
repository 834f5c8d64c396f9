"""Keeping the service's games in step with the workspace, whoever changes it."""

import asyncio
import time
from collections.abc import Coroutine, Iterable, Mapping
from pathlib import Path

from adaptation.service.games import ServedGame, load_game
from adaptation.service.intake import BadRequest, Intake
from adaptation.service.upkeep import Upkeep
from infra.errors import PlaytellError
from infra.progress import note
from sim.plugin.simulator import PlugIn
from warehouse import Workspace
from warehouse.folder import WorkspaceFolder
from warehouse.games.description import IMPORTED, check_game_name

_LOOK_EVERY_S = 0.5
# Loading takes longer as the logs grow, so a wait of some multiple of the last load leaves most time for answers.
_REST_AFTER_LOADING = 3
_MOVE_EVERY_S = 60
_REST_AFTER_READING_S = 60
_MOVE_AT_ENTRIES = 100_000
_MOST_GAMES = 100
_GAMES = """SELECT game FROM games WHERE game_version = ?
            UNION SELECT game FROM surface_fits JOIN run_starts USING (run_id)"""


class UnknownGame(PlaytellError):
    """A request names a game that has neither logs, events nor settings."""


class GameKeeper:
    """Holds a `ServedGame` for each game. A new one takes its place whole, so no answer sees a part of a change.

    Attributes:
        upkeep_failures: How often moving the events, refitting or loading has failed.
    """

    def __init__(
        self,
        path: Path,
        plug_ins: Mapping[str, PlugIn],
        intake: Intake,
        named: Iterable[str],
        upkeep: Upkeep,
    ) -> None:
        self._path, self._folder = path, WorkspaceFolder(path)
        self._plug_ins, self._intake, self._upkeep = plug_ins, intake, upkeep
        self._games: dict[str, ServedGame] = {}
        self._loading = asyncio.Lock()
        self.upkeep_failures = 0
        intake.log.refuse(row["tombstone"] for row in Workspace(path).rows("FROM tombstones"))
        self._load([*plug_ins, *named])

    def _load(self, further: Iterable[str] = ()) -> None:
        stamp = self._folder.last_change()
        stored = [row["game"] for row in Workspace(self._path).rows(_GAMES, [IMPORTED])]
        self._games = {
            name: load_game(self._path, name, self._plug_ins.get(name), self._games.get(name))
            for name in {*self._games, *stored, *further}
        }
        self._stamp = stamp

    async def game(self, name: str, is_new_allowed: bool = False) -> ServedGame:
        if name not in self._games:
            try:
                check_game_name(name)
            except PlaytellError as error:
                raise BadRequest(str(error)) from None
            if is_new_allowed and len(self._games) >= _MOST_GAMES:
                raise BadRequest(f"The service is at its limit of {_MOST_GAMES} games.")
            async with self._loading:
                if name not in self._games and (
                    is_new_allowed or self._stamp != self._folder.last_change()
                ):
                    await asyncio.to_thread(self._load, [name] if is_new_allowed else [])
        if name not in self._games:
            raise UnknownGame(f"Unknown game {name!r}. Import its logs, or post its events.")
        return self._games[name]

    def _warn(self, error: Exception) -> None:
        self.upkeep_failures += 1
        note(f"Warning: {error}")

    async def _follow_workspace(self) -> None:
        while True:
            began = time.monotonic()
            try:
                if self._stamp != self._folder.last_change():
                    async with self._loading:
                        await asyncio.to_thread(self._load)
                    for name, game in self._games.items():
                        for stream, through in game.through.items():
                            await self._intake.in_turn(
                                self._intake.log.prune, name, stream, through
                            )
            except Exception as error:  # The games that are loaded go on being served.
                self._warn(error)
            await asyncio.sleep(
                max(_LOOK_EVERY_S, _REST_AFTER_LOADING * (time.monotonic() - began))
            )

    def _has_work(self) -> bool:
        lacks_fit = any(game.has_attempts and not game.is_fitted for game in self._games.values())
        return lacks_fit or self._intake.unmoved > 0

    async def _move_events(self) -> None:
        """The first turn is at once, for whatever a killed service left."""
        self._intake.unmoved += len(await self._intake.in_turn(self._intake.log.unmoved))
        due = 0.0
        while True:
            if self._intake.unmoved >= _MOVE_AT_ENTRIES or (
                time.monotonic() > due and self._has_work()
            ):
                self._intake.unmoved = 0
                try:
                    await self._upkeep.tidy()
                except (PlaytellError, OSError) as error:
                    self._intake.unmoved += 1
                    self._warn(error)
                due = time.monotonic() + _MOVE_EVERY_S
            await asyncio.sleep(_LOOK_EVERY_S)

    async def _refit_plug_ins(self) -> None:
        """This is apart from moving the events, which must go on during a long fit."""
        while True:
            due = [name for name in self._plug_ins if self._games[name].needs_reading]
            for name in due:
                try:
                    await self._upkeep.read(self._plug_ins[name].source)
                except (PlaytellError, OSError) as error:
                    self._warn(error)
            await asyncio.sleep(_REST_AFTER_READING_S if due else _LOOK_EVERY_S)

    def chores(self) -> list[Coroutine[None, None, None]]:
        """They run for as long as the service does."""
        return [self._follow_workspace(), self._move_events(), self._refit_plug_ins()]
