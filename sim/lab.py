"""What every experiment works with: a game, a workspace, and actors to play the sessions it lacks."""

import contextlib
import copy
import functools
import random
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol, Self, runtime_checkable

import pyarrow as pa
from pydantic import BaseModel, ConfigDict

from infra.actors.pool import Pool
from infra.digests import canonical_json, derive_seed
from infra.errors import PlaytellError
from infra.llm.options import ModelOptions
from infra.progress import progress
from sim.contract import Capability, Session, Simulator, check_traits, next_seed
from sim.jobs import SessionDispatcher
from sim.players import RandomPlayers, traits_from
from sim.presets import PRESETS
from warehouse import Workspace
from warehouse.games.description import Game
from warehouse.storage.landing import Writer
from warehouse.storage.runs import Run, recorded_run

if TYPE_CHECKING:
    from infra.llm.model import LanguageModel


# A reader has less to learn about a game with no generated levels, so it gets only a share of the
# preset's training sessions.
_SHARE_WITH_A_KNOB = Fraction(7, 20)
_SHARE_WITH_ONE_LEVEL = Fraction(7, 40)


class Job(BaseModel):
    """What a command was asked to do, small enough to be a flow's parameter."""

    model_config = ConfigDict(frozen=True)

    workspace: Path
    game: str = "shooter"
    preset: str = "standard"
    seed: int = 0
    workers: int | None = None
    policy: str | None = None  # which of a plug-in's PLAYERS, if not the first
    # Which people of the logs to use. It is empty for everyone, and None for the same as last time.
    where: str | None = None
    model: ModelOptions | None = None
    style: Literal["banded", "exact", "compact"] | None = None  # of its transcripts, in a study
    reuses_models: bool = False  # whether a reader or surface fitted under any seed will do


class PlayedSessions(NamedTuple):
    sessions: list[Session]
    groups: list[str]  # the sort of level that each was on
    ids: list[str]


class GroupedSession(NamedTuple):
    session: Session
    group: str  # the sort of level that it is on


@runtime_checkable
class VariesLevels(Protocol):
    """A `Simulator` that has more than its standard level for a reader to learn from."""

    def varied_sessions(
        self, lab: "Lab", purpose: str, count: int, levels: int
    ) -> list[GroupedSession]:
        """Draw `count` random players, and spread them over about `levels` levels."""


class Lab:
    """Draws a game's players from the job's seed, plays the sessions that the workspace lacks, and records runs.

    The workspace is not touched until something is written, so bad input changes nothing.
    """

    def __init__(
        self, job: Job, simulator: Simulator, pool: Pool, writer: Writer | None = None
    ) -> None:
        self.job, self.simulator, self.pool = job, simulator, pool
        self.game, self.sizes, self.seed = simulator.game, PRESETS[job.preset], job.seed
        self._writer, self._resources = writer, contextlib.ExitStack()

    def close(self) -> None:
        self._resources.close()
        self.simulator.close()

    def for_game(self, game: Game) -> Self:
        """Copy this lab, with another description of its game, which cannot be played."""
        lab = copy.copy(self)
        lab.game, lab.simulator, lab.model = game, Simulator(game), self.model
        return lab

    def _with(self, **changes: object) -> Self:
        lab = copy.copy(self)
        lab.job, lab._writer = self.job.model_copy(update=changes), self.writer
        return lab

    def with_policy(self, policy: str) -> Self:
        """Copy this lab, for another of the plug-in's `PLAYERS`."""
        return self._with(policy=policy)

    def with_where(self, condition: str) -> Self:
        """Copy this lab, for other people of the logs."""
        return self._with(where=condition)

    @functools.cached_property
    def model(self) -> "LanguageModel | None":
        """The job's language model. All that is sent before the lab closes shares one cap."""
        if not self.job.model:
            return None
        from warehouse.storage.ledger import open_model

        return self._resources.enter_context(open_model(self.job.workspace, self.job.model))

    @property
    def writer(self) -> Writer:
        self._writer = self._writer or Writer(self.job.workspace)
        return self._writer

    @property
    def workspace(self) -> Workspace:
        return self.writer.workspace

    @property
    def can_play(self) -> bool:
        return self.has(Capability.PLAY)

    def has(self, *capabilities: Capability) -> bool:
        return self.simulator.capabilities.issuperset(capabilities)

    def run(self, experiment: str, **settings: Any) -> contextlib.AbstractContextManager[Run]:
        """Record a run of an experiment. It counts as finished when the block ends without an error."""
        return recorded_run(self.writer, experiment, self.game, self.seed, settings)

    def finished(self, experiment: str, **settings: Any) -> str | None:
        """Return the id of the game's latest run of the experiment, if it had these very inputs."""
        found = self.workspace.rows(
            """SELECT run_id FROM latest_runs
               WHERE experiment = ? AND game = ? AND game_version = ? AND seed = ? AND settings = ?""",
            [experiment, self.game.name, self.game.version, self.seed, canonical_json(settings)],
        )
        return found[0]["run_id"] if found else None

    def random_traits(self, *name: object) -> dict[str, float]:
        """Draw traits from the priors. The same name and seed always give the same ones."""
        return traits_from(self.game.traits, derive_seed(self.seed, *name))

    def rng(self, *name: object) -> random.Random:
        return random.Random(derive_seed(self.seed, "rng", *name))

    def level(self, name: str | None = None) -> Any:
        return self.simulator.level(name or self.game.levels[0])

    def policy(self, name: str | None = None) -> str:
        name = name or self.job.policy
        known = (*self.game.policies, *self.simulator.further_policies)
        if name is not None and name not in known:
            raise PlaytellError(
                f"Unknown policy {name!r}: {self.game.name} has {', '.join(known)}."
            )
        return name or self.game.policies[0]

    def random_players(
        self,
        purpose: str,
        count: int,
        level: Any = None,
        policy: str | None = None,
        fixed: Mapping[str, float] | None = None,
    ) -> RandomPlayers:
        """Draw independent players from the priors. Each purpose has its own series, whatever the count."""
        level, policy, fixed = level or self.level(), self.policy(policy), fixed or {}
        check_traits(self.game, fixed)
        return RandomPlayers(
            self.game.traits, fixed, level, policy, self.seed, purpose, range(count)
        )

    def commit_sessions(
        self, label: str, sessions: Sequence[Session], batch_size: int | None = None
    ) -> pa.ChunkedArray:
        """Do as `play` does, but return the ids with no Python object for each."""
        with progress(label, len(sessions)) as advance:
            dispatcher = SessionDispatcher(
                self.simulator, self.pool, self.writer, advance, batch_size
            )
            return dispatcher.commit(sessions)

    def play(
        self, label: str, sessions: Sequence[Session], batch_size: int | None = None
    ) -> list[str]:
        """Play and store those of the sessions that the workspace lacks, and return the ids of them all."""
        return self.commit_sessions(label, sessions, batch_size).to_pylist()

    def play_by_level(self, label: str, sessions: Sequence[Session]) -> list[str]:
        """Do as `play` does, but batch sessions by level, so that each batch carries few levels."""
        order = sorted(range(len(sessions)), key=lambda i: sessions[i].level.key)
        played = dict(zip(order, self.play(label, [sessions[i] for i in order]), strict=True))
        return [played[i] for i in range(len(sessions))]

    def play_random(self, purpose: str, count: int, level: Any = None) -> list[str]:
        return self.play(f"{purpose} sessions", self.random_players(purpose, count, level))

    def play_varied(
        self, purpose: str, count: int, levels: int, exact: bool = False
    ) -> PlayedSessions:
        """Play random players on as many sorts of level as the game has.

        Unless `exact`, a game with no generated levels gets fewer than `count`.
        """
        if not (exact or self.has(Capability.LEVELS)):
            share = _SHARE_WITH_A_KNOB if self.game.challenge else _SHARE_WITH_ONE_LEVEL
            count = int(count * share)
        if isinstance(self.simulator, VariesLevels):
            varied = self.simulator.varied_sessions(self, purpose, count, levels)
        else:
            varied = [
                GroupedSession(one, "standard") for one in self.random_players(purpose, count)
            ]
        sessions = [session for session, _ in varied]
        groups = [group for _, group in varied]
        return PlayedSessions(sessions, groups, self.play_by_level(f"{purpose} sessions", sessions))

    def play_training(self, count: int | None = None) -> PlayedSessions:
        """Play the sessions that the posterior reader learns from: as many as the preset says, or `count`."""
        return self.play_varied(
            "training", count or self.sizes.simulated, self.sizes.levels, exact=bool(count)
        )

    def play_standard(self, policy: str, players: int, each: int) -> list[str]:
        """Play `each` sessions of each of some random players on the standard level. A player's are adjacent."""
        firsts = self.random_players(f"calibration {each}", players, policy=policy)
        sessions = [
            replace(one, seed=next_seed(one.seed, n)) for one in firsts for n in range(each)
        ]
        return self.play(f"{policy} sessions for the intervals", sessions)
