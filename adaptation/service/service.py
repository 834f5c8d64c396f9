"""What each of the service's routes does. Every answer combines a loaded game with the event log's later entries."""

import asyncio
import contextlib
import functools
import time
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
from scipy.special import ndtri

from adaptation.forecasting import ForecastRequest, RecentAttempt
from adaptation.next_level import nearest_to
from adaptation.service.batching import Batcher
from adaptation.service.choice_model import read_choices
from adaptation.service.experiments import ArmSettings, LiveExperiment
from adaptation.service.forms import NextRequest
from adaptation.service.games import ServedGame
from adaptation.service.intake import BadRequest, Intake
from adaptation.service.keeping import GameKeeper
from adaptation.service.recent import by_session, recent_attempts, recent_outcomes, session_id_of
from adaptation.service.upkeep import run_upkeep
from readers.profiles import profile_rows
from readers.skill import NAME as SKILL
from sim.plugin.simulator import PlugIn
from warehouse import Workspace
from warehouse.events.forms import (
    ATTEMPTS,
    DECISIONS,
    OUTCOMES,
    RECOMMENDATIONS,
    GameEvent,
    Stream,
    checked_name,
    level_name,
)
from warehouse.events.log import EventLog, LogEntry, NewEntry, Receipt
from warehouse.folder import WorkspaceFolder

T = TypeVar("T")

_Z90 = float(ndtri(0.95))
_ADAPTED = ArmSettings()
_NOBODY = ""  # in place of a forgotten player, whose rows may stay in memory for a few seconds
_LEVEL_NAMES_KEPT = 100_000


class _Question(NamedTuple):
    game: ServedGame
    request: ForecastRequest


@functools.lru_cache(_LEVEL_NAMES_KEPT)
def _level(given: str | int) -> str:
    try:
        return level_name(checked_name(given))
    except ValueError as error:
        raise BadRequest(f"A level in levels is not a name: {error}.") from None


async def _forecast(questions: list[_Question]) -> list[np.ndarray]:
    chances: dict[int, np.ndarray] = {}
    for forecaster in {question.game.forecaster for question in questions}:
        own = {
            place: one.request
            for place, one in enumerate(questions)
            if one.game.forecaster is forecaster
        }
        chances.update(zip(own, forecaster.chances(list(own.values())), strict=True))
    return [chances[place] for place in range(len(questions))]


class LiveService:
    """Its methods are called in the event loop's thread."""

    def __init__(
        self, path: Path, plug_ins: Mapping[str, PlugIn], experiments: Mapping[str, LiveExperiment]
    ) -> None:
        self._path, self._experiments = path, experiments
        self.intake = Intake(WorkspaceFolder(path))
        self._log = EventLog(WorkspaceFolder(path))  # for reading
        self.keeper = GameKeeper(path, plug_ins, self.intake, [*experiments, *self._log.games()])
        self._forecasts = Batcher(_forecast)
        self._reading = ThreadPoolExecutor(1)  # a plug-in is not thread-safe
        self._forgetting = asyncio.Lock()

    @contextlib.asynccontextmanager
    async def running(self, _app: object) -> AsyncIterator[None]:
        tasks = [
            asyncio.create_task(one) for one in (*self.keeper.chores(), self.intake.write_behind())
        ]
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            await self.intake.close()
            self._log.close()

    def _entries(self, name: str, game: ServedGame, stream: Stream, player: str) -> list[LogEntry]:
        return self._log.of_player(name, stream, player, game.through.get(stream, 0))

    def _attempts(
        self, name: str, game: ServedGame, player: str
    ) -> tuple[list[RecentAttempt], str | None]:
        """The player's recent attempts, and the id of their last session."""
        sessions = by_session(name, self._entries(name, game, ATTEMPTS, player), of_attempts=True)
        stored = game.forecaster.last_session(player)
        last = next((one for one in reversed(sessions) if one != stored), stored)
        return recent_attempts(sessions, stored), last

    def _unless_forgotten(self, name: str, player: str) -> str:
        return _NOBODY if self._log.is_forgotten(name, player) else player

    async def record(self, name: str, events: Sequence[GameEvent]) -> Receipt:
        return await self.intake.record(
            name, await self.keeper.game(name, is_new_allowed=True), events
        )

    async def _in_thread(self, work: Callable[..., T], *arguments: object) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._reading, work, *arguments)

    def _stored_traits(self, name: str, player: str) -> dict[str, dict[str, float]]:
        rows = profile_rows(Workspace(self._path), name, player)
        return {
            row["trait"]: {column: row[column] for column in ("estimate", "lo", "hi")}
            for row in rows
            if row["estimate"] is not None and row["reader_id"] != SKILL
        }

    async def traits(self, name: str, player: str) -> dict[str, dict[str, float]]:
        game, traits = await self.keeper.game(name), {}
        player = self._unless_forgotten(name, player)
        recent, _ = self._attempts(name, game, player)
        if recent or game.has_attempts or not game.has_traits:
            mean, sd = game.forecaster.skill(player, recent)
            traits[SKILL] = {"estimate": mean, "lo": mean - _Z90 * sd, "hi": mean + _Z90 * sd}
        if game.reader:
            entries = self._log.of_player(name, DECISIONS, player, 0)
            traits |= await self._in_thread(read_choices, game.reader, player, entries)
        elif game.has_traits:
            traits |= await self._in_thread(self._stored_traits, name, player)
        return traits

    async def _next_level(
        self, name: str, game: ServedGame, player: str, asked: NextRequest, arm: ArmSettings
    ) -> dict[str, Any]:
        assert asked.levels
        given = asked.levels if arm.adapt else asked.levels[:1]
        recent, last = self._attempts(name, game, player)
        is_new = bool(asked.session) and last != session_id_of(
            name, player, {"session": asked.session}, True
        )
        request = ForecastRequest(player, recent, list(map(_level, given)), is_new)
        chances = await self._forecasts.submit(_Question(game, request))
        place = nearest_to(arm.target or asked.target, chances, player, 0)
        return {"level": given[place], "win_chance": float(chances[place])}

    def _next_difficulty(
        self, name: str, game: ServedGame, player: str, arm: ArmSettings
    ) -> dict[str, Any]:
        if not game.adviser:
            raise BadRequest(
                f"Give levels. To ask for a difficulty, start the service with the --game FILE.py of {name}, "
                "which needs a CHALLENGE."
            )
        challenge = game.adviser.knob.challenge
        if not arm.adapt:
            return {"difficulty": challenge.usual if arm.difficulty is None else arm.difficulty}
        sessions = by_session(name, self._entries(name, game, OUTCOMES, player))
        return {
            "difficulty": game.adviser.difficulty(player, recent_outcomes(sessions, challenge.lost))
        }

    async def recommend(self, name: str, player: str, asked: NextRequest) -> dict[str, Any]:
        game, experiment = await self.keeper.game(name), self._experiments.get(name)
        known = self._unless_forgotten(name, player)
        stored: dict[str, Any] = {"time": asked.time.timestamp() if asked.time else time.time()}
        arm, named = _ADAPTED, {}
        if experiment:
            chosen = experiment.arm_of(name, player)
            arm, named = experiment.arms[chosen], {"arm": chosen}
            stored |= {
                "experiment": experiment.name,
                "arm": chosen,
                "arm_share": experiment.shares[chosen],
            }
        if asked.levels:
            answer = await self._next_level(name, game, known, asked, arm)
            stored |= answer | {
                "level": _level(answer["level"]),
                "model": game.forecaster.model.run_id,
            }
        else:
            answer = self._next_difficulty(name, game, known, arm)
            stored |= answer | {"model": game.surface_run}
        self.intake.note(NewEntry(None, name, RECOMMENDATIONS, player, stored))
        return answer | named

    async def forget(self, name: str, player: str) -> None:
        await self.keeper.game(name)
        await self.intake.write_noted()
        async with self._forgetting:
            await run_upkeep(self._path, game=name, player=player)
