"""What a reader is given, and what it gives back."""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol, Self, runtime_checkable

import numpy as np

from infra.digests import digest
from readers.variables.selection import Selection, selection_for
from warehouse.games.description import Game
from warehouse.query.decisions import AskedNames, Decision

if TYPE_CHECKING:
    from infra.actors.pool import Pool
    from infra.llm.model import LanguageModel, RequestGroups
    from warehouse import Workspace
    from warehouse.storage.landing import Writer

Style = Literal["banded", "exact", "compact", "totals"]  # of a transcript

_HALVES = 10  # enough refits to estimate how much the training sample matters
_LEAST_TO_HALVE = 20  # sessions. A reader cannot be trained on half of fewer.


@dataclass(frozen=True)
class Estimates:
    """One row per session or player, and one column per trait, in its own units. NaN means none."""

    value: np.ndarray
    lo: np.ndarray | None = None
    hi: np.ndarray | None = None
    sd: np.ndarray | None = None


class SetUp(NamedTuple):
    """A reader and how it departs from its defaults. Each set-up has its own rows in `recovery`."""

    reader: str
    trained_on: str
    changes: Mapping[str, Any]
    label: str = ""  # makes the id easier to recognise

    @property
    def id(self) -> str:
        parts = self.reader, self.label, digest(self.changes)[:8] if self.changes else ""
        return "-".join(filter(None, parts))


class Cohort(NamedTuple):
    """The players to read."""

    game: Game  # the version that their sessions are stored under
    sessions: Sequence[Sequence[str]]  # each player's, in the order played
    players: Sequence[str] = ()  # their names, if they are people
    by_session: bool = True  # whether each session is wanted alone too

    @classmethod
    def of(cls, game: Game, session_ids: Sequence[str]) -> Self:
        """Players with one session each."""
        return cls(game, [[session_id] for session_id in session_ids])

    def with_any_of(self, session_ids: Sequence[str]) -> Self:
        """Those who played any of these sessions, with all of theirs."""
        wanted = set(session_ids)
        return self.only([i for i, own in enumerate(self.sessions) if not wanted.isdisjoint(own)])

    def only(self, places: Sequence[int]) -> Self:
        players = [self.players[i] for i in places] if self.players else ()
        return self._replace(sessions=[self.sessions[i] for i in places], players=players)

    @property
    def session_ids(self) -> list[str]:
        return [session_id for own in self.sessions for session_id in own]

    @property
    def starts(self) -> np.ndarray:
        """Where each player's sessions begin in `session_ids`."""
        return np.cumsum([0, *map(len, self.sessions)])[:-1]


@dataclass(frozen=True)
class Findings:
    """What a reader made of a cohort."""

    sessions: Estimates
    players: Estimates | None = None  # if it reads a player's sessions together
    converged: np.ndarray | None = None  # for each player, if it samples
    tables: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # its own tables

    def of_players(self, cohort: Cohort) -> Estimates:
        """Each player's estimates: the reader's own, or else the mean over their sessions."""
        if self.players:
            return self.players
        values = self.sessions.value
        if len(values) == len(cohort.sessions):
            return self.sessions
        totals = np.add.reduceat(np.nan_to_num(values), cohort.starts)
        counts = np.add.reduceat(1 - np.isnan(values), cohort.starts)
        return Estimates(totals / np.where(counts, counts, np.nan))


class Reader(Protocol):
    """Anything that estimates traits from stored sessions."""

    @property
    def set_up(self) -> SetUp: ...

    @property
    def training(self) -> Sequence[str]:
        """The sessions that it learnt from, unless a run of its own lists them."""

    def read(self, cohort: Cohort) -> Findings: ...


@runtime_checkable
class RefittingReader(Protocol):
    """A trained reader that is quick to fit again, and so can show how much its training sample matters."""

    def read_refitted(self, cohort: Cohort) -> Sequence[Estimates]:
        """The estimates after learning from each of the `halves` of its training sessions."""


def halves(count: int) -> list[np.ndarray]:
    """Random halves of that many sessions, which are the same for every reader."""
    if count < _LEAST_TO_HALVE:
        return []
    rng = np.random.default_rng(0)
    return [np.sort(rng.permutation(count)[: count // 2]) for _ in range(_HALVES)]


@runtime_checkable
class AskingReader(Protocol):
    """A reader that needs a language model's answers. It is asked to `read` once they are in."""

    model: "LanguageModel"

    def questions(self, cohort: Cohort) -> "RequestGroups": ...


class OptionWeigher(Protocol):
    """A plug-in's `Player`, which weighs the options on offer for many values of its traits at once."""

    @property
    def traits(self) -> tuple[str, ...]: ...

    @property
    def learns(self) -> bool: ...

    @property
    def has_density(self) -> bool: ...

    @property
    def has_latents(self) -> bool: ...

    def weigh_session(
        self, traits: Mapping[str, np.ndarray], session: Sequence[Decision], whose: str
    ) -> Iterator[np.ndarray]:
        """Log-weights less their largest, as successive blocks of decisions × options × values of the traits."""

    def weigh_with_densities(
        self, traits: Mapping[str, np.ndarray], session: Sequence[Decision], whose: str
    ) -> Iterator[tuple[np.ndarray, list[np.ndarray | None]]]:
        """Those blocks, each with the log-density of each decision's result, or None if it lacks that result."""

    def latents(
        self, traits: Mapping[str, np.ndarray], session: Sequence[Decision], whose: str
    ) -> Iterator[dict[str, np.ndarray]]:
        """The values that the `Player` reports after each decision."""

    def names_asked(
        self, traits: Mapping[str, np.ndarray], sessions: Sequence[Sequence[Decision]]
    ) -> AskedNames:
        """The state and results that it looks up in order to choose and to learn."""


class TrainingSession(NamedTuple):
    session_id: str
    group: str
    policy: str
    level: str


class TrainingSource(NamedTuple):
    """The simulated play that the posterior reader learns from."""

    game: Game  # with all its traits, as its runs are filed
    version: int  # of whatever makes its levels
    sessions: int
    levels: int
    play: Callable[[], list[TrainingSession]]
    # Plays the standard level, given a policy, a number of players and the sessions of each.
    play_standard: Callable[[str, int, int], list[str]]
    can_play: bool
    seconds: Callable[[str], float | None]  # a level's length, if it is fixed
    any_stored: bool  # whether a model that was fitted under any seed or preset will do


class ReaderOptions(NamedTuple):
    """What a user may ask of a reader. Each is the option of `read` with the same name."""

    train: int | None = None
    pool: bool | None = None  # people are pooled unless it is False
    style: Style | None = None
    prompt: Path | None = None
    repeats: int | None = None


@dataclass(frozen=True)
class Materials:
    """A reader's context: all that it is built from. Whatever comes from a simulator is handed in here."""

    open_writer: "Callable[[], Writer]"  # so that a reader that is refused leaves no workspace
    game: Game  # with only the traits that `policy` uses
    policy: str
    seed: int
    actors: "Pool"
    options: ReaderOptions
    usual_train: int  # the preset's number of training sessions
    play: Callable[[str, int], list[str]]  # that many random players' sessions, for a purpose
    training_source: TrainingSource
    player_model: OptionWeigher | None = None
    model: "Callable[[], LanguageModel | None]" = lambda: None  # opens the job's language model
    where: str | None = None  # as in `selection_for`
    logs: Game | None = None  # given if it is to read imported sessions, which have no measures

    @functools.cached_property
    def selection(self) -> Selection:
        """The people of the logs who are to be read."""
        return selection_for(self.workspace, self.game.name, "log-reading", self.where)

    @property
    def pooling_label(self) -> str:
        return "unpooled" if self.options.pool is False else ""

    @property
    def writer(self) -> "Writer":
        return self.open_writer()

    @property
    def workspace(self) -> "Workspace":
        return self.writer.workspace

    def set_up(self, reader: str, trained_on: str, *labels: str, **changes: Any) -> SetUp:
        """A policy other than the game's default is named in the id."""
        rival = self.policy if self.policy != self.game.policies[0] else ""
        return SetUp(reader, trained_on, changes, "-".join(filter(None, [rival, *labels])))
