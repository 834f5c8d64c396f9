"""What each of the service's routes does. Every answer combines a loaded game with the event log's later entries."""

import asyncio
import contextlib
import functools
import sys
import time
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
from scipy.special import ndtri

from adaptation.forecasting import ForecastRequest, RecentAttempt
from adaptation.next_level import nearest_to
from adaptation.service import records
from adaptation.service.batching import Batcher
from adaptation.service.choice_model import check_choices, read_choices
from adaptation.service.experiments import ArmSettings, LiveExperiment
from adaptation.service.forms import NextRequest
from adaptation.service.games import ServedGame
from adaptation.service.intake import BadRequest, Intake, fields_of
from adaptation.service.keeping import GameKeeper
from adaptation.service.upkeep import Upkeep
from infra.errors import PlaytellError
from readers.population.reading import BayesianReader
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


class _AttemptRecord(NamedTuple):
    stored_as: (
        str | None
    )  # the player whose stored attempts come first, unless `recent` holds them all
    recent: list[RecentAttempt]
    last_session: str | None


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
        self,
        path: Path,
        plug_ins: Mapping[str, PlugIn],
        experiments: Mapping[str, LiveExperiment],
        upkeep: Upkeep,
    ) -> None:
        self._path, self._experiments, self._upkeep = path, experiments, upkeep
        self.intake = Intake(WorkspaceFolder(path))
        self._log = EventLog(WorkspaceFolder(path))  # for reading
        named = [*experiments, *self._log.games()]
        self.keeper = GameKeeper(path, plug_ins, self.intake, named, upkeep)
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

    async def _attempts(self, name: str, game: ServedGame, player: str) -> _AttemptRecord:
        """Recent attempts usually follow the stored ones. If one belongs among those, they are loaded to place it."""
        entries = self._entries(name, game, ATTEMPTS, player)
        recent = records.dated(name, ATTEMPTS, entries, records.as_attempt)
        *earlier, last = [None, *game.forecaster.sessions_of(player)]
        last_time = game.last_attempts.get(player, records.UNDATED)
        if any(one.time < last_time or one.session_id in earlier for one in recent):
            workspace = Workspace(self._path)
            whole = await asyncio.to_thread(
                records.whole_record, workspace, name, ATTEMPTS, player, entries
            )
            return _AttemptRecord(
                None, records.in_one_row(whole, None), next(reversed(whole), None)
            )
        sessions = records.by_session(recent)
        if last in sessions:  # It goes on where it stopped, before any new one.
            sessions = {str(last): sessions[str(last)]} | sessions
        return _AttemptRecord(
            player, records.in_one_row(sessions, last), next(reversed(sessions), last)
        )

    def _unless_forgotten(self, name: str, player: str) -> str:
        return _NOBODY if self._log.is_forgotten(name, player) else player

    async def _check_choices(
        self, name: str, reader: BayesianReader, events: Sequence[GameEvent]
    ) -> None:
        by_player: dict[str, list[int]] = {}
        for number, event in enumerate(events):
            if event.stream == DECISIONS:
                by_player.setdefault(event.player, []).append(number)
        for player, numbers in by_player.items():
            earlier = self._log.of_player(name, DECISIONS, player, 0)
            new = [
                LogEntry(sys.maxsize, player, fields_of(events[one], time.time()))
                for one in numbers
            ]
            try:
                await self._in_thread(check_choices, reader, player, earlier, new)
            except PlaytellError as error:
                raise BadRequest(
                    f"events[{numbers[0]}], or a later one of that player: {error}"
                ) from None

    async def record(self, name: str, events: Sequence[GameEvent]) -> Receipt:
        game = await self.keeper.game(name, is_new_allowed=True)
        if game.reader:
            await self._check_choices(name, game.reader, events)
        return await self.intake.record(name, game, events)

    async def _in_thread(self, work: Callable[..., T], *arguments: object) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._reading, work, *arguments)

    def _stored_traits(self, name: str, player: str) -> dict[str, dict[str, float]]:
        rows = profile_rows(Workspace(self._path), name, player)
        return {
            row["trait"]: {column: row[column] for column in ("estimate", "lo", "hi")}
            for row in rows
            if row["estimate"] is not None and row["reader_id"] != SKILL
        }

    async def profile(self, name: str, player: str) -> dict[str, Any]:
        """The fields of `PlayerTraits`."""
        game, traits = await self.keeper.game(name), {}
        player = self._unless_forgotten(name, player)
        stored_as, recent, _ = await self._attempts(name, game, player)
        if recent or game.has_attempts or not game.has_traits:
            mean, sd = game.forecaster.skill(stored_as, recent)
            traits[SKILL] = {"estimate": mean, "lo": mean - _Z90 * sd, "hi": mean + _Z90 * sd}
        if game.reader:
            entries = self._log.of_player(name, DECISIONS, player, 0)
            traits |= await self._in_thread(read_choices, game.reader, player, entries)
        elif game.has_traits:
            traits |= await self._in_thread(self._stored_traits, name, player)
        if game.reader and len(game.reader.materials.game.policies) > 1:
            return {"traits": traits, "policy": game.reader.materials.policy}
        return {"traits": traits}

    async def _next_level(
        self, name: str, game: ServedGame, player: str, asked: NextRequest, arm: ArmSettings
    ) -> dict[str, Any]:
        assert asked.levels
        given = asked.levels if arm.adapt else asked.levels[:1]
        stored_as, recent, last = await self._attempts(name, game, player)
        asked_for = records.session_id_of(name, player, {"session": asked.session}, ATTEMPTS)
        is_new = bool(asked.session) and asked_for != last
        request = ForecastRequest(stored_as, recent, list(map(_level, given)), is_new)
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
        convert = functools.partial(records.as_outcome, losing_outcome=challenge.lost)
        recent = records.dated(name, OUTCOMES, self._entries(name, game, OUTCOMES, player), convert)
        played = records.outcomes_in_order(game.outcomes.get(player, []), recent)
        return {"difficulty": game.adviser.difficulty(player, played)}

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
            await self._upkeep.forget(name, player)
