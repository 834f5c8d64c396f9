"""A cohort's records, loaded a part at a time, and work on each of them that Ray's actors can share."""

import copy
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from infra.digests import derive_seed
from infra.progress import progress
from readers.inputs.feature_tables import WANTED
from readers.interface import Cohort, Materials
from readers.sampling.likelihood import PlayerRecord
from readers.situations.vocabulary import with_kinds
from warehouse.query.decisions import Decisions, load_decisions

T = TypeVar("T")

# These are all numbers of decisions.
MOST_DECISIONS = 200_000  # for one player, whose record must fit in memory
_LOADED_AT_ONCE = 200_000
_SENT_AT_ONCE = 2500  # about a second's work for an actor
_WORTH_ACTORS = 30_000  # fewer take less time than Ray takes to start
_PLAYER_OVERHEAD = 20  # what a player costs, apart from their decisions


class _PlayerTask(NamedTuple):
    labels: list[str]  # one for each of the player's sessions
    seed: int
    arguments: tuple[Any, ...]


class _Chunk(NamedTuple):
    """Successive players, who are sent to an actor together."""

    first_place: int
    players: list[_PlayerTask]
    decisions: Decisions
    options_by_kind: dict[str, list[str]]


def _work_on(work: Callable[..., T], chunk: _Chunk) -> tuple[int, list[T]]:
    sessions = (with_kinds(one, chunk.options_by_kind) for one in chunk.decisions.sessions())
    results = []
    for player in chunk.players:
        own = list(itertools.islice(sessions, len(player.labels)))
        results.append(work(PlayerRecord(own, player.labels, player.seed), *player.arguments))
    return chunk.first_place, results


def _runs_of_players(decisions: np.ndarray, places: range, size: int) -> Iterator[range]:
    """Split the places into runs that have about `size` decisions each."""
    start, total = places.start, 0
    for place in places:
        total += decisions[place] + _PLAYER_OVERHEAD
        if total >= size or place == places[-1]:
            yield range(start, place + 1)
            start, total = place + 1, 0


class CohortRecords:
    """The records of a cohort's players. A player's *place* is their position in the cohort.

    Attributes:
        session_lengths: For each player, the number of decisions in each of their sessions.
    """

    def __init__(self, materials: Materials, cohort: Cohort) -> None:
        self._materials = materials
        self.cohort = cohort
        rows = materials.workspace.rows(
            f"""SELECT session_id, any_value(name) AS name, sum(taken) AS n FROM choice_counts
                LEFT JOIN imported_sessions USING (session_id) WHERE {WANTED} GROUP BY 1""",
            [cohort.session_ids],
        )
        self._session_names = {row["session_id"]: row["name"] for row in rows}
        lengths = {row["session_id"]: int(row["n"]) for row in rows}
        self.session_lengths = [[lengths.get(one, 0) for one in own] for own in cohort.sessions]

    def __len__(self) -> int:
        return len(self.session_lengths)

    @property
    def decisions(self) -> np.ndarray:
        """Each player's number of decisions."""
        return np.array([sum(own) for own in self.session_lengths], int)

    @property
    def session_counts(self) -> list[int]:
        """Each player's number of sessions."""
        return [len(own) for own in self.session_lengths]

    @property
    def size(self) -> dict[str, int]:
        """The totals by which `standing_run` judges whether the logs have grown."""
        return {"players": len(self), "decisions": int(self.decisions.sum())}

    @property
    def readable_places(self) -> list[int]:
        """Of the players who have some decisions, and are within the limit."""
        decisions = self.decisions
        return np.flatnonzero((decisions > 0) & (decisions <= MOST_DECISIONS)).tolist()

    def only(self, places: Sequence[int]) -> Self:
        some = copy.copy(self)
        some.cohort = self.cohort.only(places)
        some.session_lengths = [self.session_lengths[place] for place in places]
        return some

    def readable(self) -> Self:
        return self.only(self.readable_places)

    def sampled(self, most_sessions: int, most_each: float = math.inf) -> Self:
        """Random players who have about `most_sessions` in all. None counts for more than `most_each`.

        Session ids are digests, so their order is random, and is the same every time.
        """
        places = sorted(range(len(self)), key=lambda place: self.cohort.sessions[place][0])
        counts = [min(len(self.session_lengths[place]), most_each) for place in places]
        sessions_before = np.cumsum([0, *counts])[:-1]
        return self.only(places[: np.searchsorted(sessions_before, most_sessions)])

    def label(self, place: int, session_id: str = "") -> str:
        """Words for a player, or for one of their sessions, in a message."""
        if not self.cohort.players:
            return f"the session {session_id or self.cohort.sessions[place][0]}"
        player = f"the player {self.cohort.players[place]!r}"
        name = self._session_names.get(session_id)
        return f"{player}, session {name!r}" if name else player

    def _task(self, place: int, arguments: Sequence[tuple[Any, ...]]) -> _PlayerTask:
        session_ids = self.cohort.sessions[place]
        return _PlayerTask(
            labels=[self.label(place, session_id) for session_id in session_ids],
            seed=derive_seed(self._materials.seed, session_ids[0]),
            arguments=arguments[place] if arguments else (),
        )

    def _chunks(self, arguments: Sequence[tuple[Any, ...]]) -> Iterator[_Chunk]:
        decisions, session_ids = self.decisions, self.cohort.session_ids
        first_session = [*self.cohort.starts, len(session_ids)]
        for places in _runs_of_players(decisions, range(len(self)), _LOADED_AT_ONCE):
            offset = first_session[places.start]
            wanted = session_ids[offset : first_session[places.stop]]
            loaded = load_decisions(self._materials.workspace, self.cohort.game, wanted)
            for sent in _runs_of_players(decisions, places, _SENT_AT_ONCE):
                yield _Chunk(
                    sent.start,
                    [self._task(place, arguments) for place in sent],
                    loaded.take(
                        first_session[sent.start] - offset, first_session[sent.stop] - offset
                    ),
                    self._materials.game.options_by_kind,
                )

    def map(
        self, description: str, work: Callable[..., T], arguments: Sequence[tuple[Any, ...]] = ()
    ) -> list[T]:
        """`work(record, *arguments[place])` for each player, in the cohort's order, under a progress bar."""
        actors = self._materials.actors
        is_large = self.decisions.sum() > _WORTH_ACTORS and len(self) > 1
        starmap = actors.map if actors.is_started or is_large else itertools.starmap
        calls = ((work, chunk) for chunk in self._chunks(arguments))
        by_first_place: dict[int, list[T]] = {}
        with progress(description, len(self)) as advance:
            for first_place, results in starmap(_work_on, calls):
                by_first_place[first_place] = results
                advance(len(results))
        return [result for place in sorted(by_first_place) for result in by_first_place[place]]
