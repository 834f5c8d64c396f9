"""Doing something for each player of a cohort, on the actors if there is much to do."""

import copy
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self, TypeVar

import numpy as np

from infra.digests import derive_seed
from infra.progress import progress
from readers.inputs.evidence import WANTED
from readers.interface import Cohort, Materials
from readers.likelihood.fitting import Person
from readers.situations.vocabulary import with_kinds
from warehouse.query.decisions import Decisions, load_decisions

T = TypeVar("T")

MOST_DECISIONS = 200_000  # for one person
_LOADED_AT_ONCE, _SENT_AT_ONCE, _WORTH_ACTORS = 200_000, 2500, 30_000  # decisions
_PLAYER_OVERHEAD = 20  # what a player costs apart from their decisions, in decisions


def _for_some(
    work: Callable[..., T],
    first: int,
    decisions: Decisions,
    people: Sequence[tuple[list[str], int, tuple[Any, ...]]],
    options: dict[str, list[str]],
) -> tuple[int, list[T]]:
    sessions = (with_kinds(session, options) for session in decisions.sessions())
    return first, [
        work(Person(list(itertools.islice(sessions, len(names))), names, seed), *own)
        for names, seed, own in people
    ]


def _spans(sizes: np.ndarray, first: int, last: int, most: float) -> Iterator[tuple[int, int]]:
    """Runs of players with about `most` decisions each."""
    total = 0
    for place in range(first, last):
        total += sizes[place] + _PLAYER_OVERHEAD
        if total >= most or place == last - 1:
            yield first, place + 1
            first, total = place + 1, 0


class People:
    """A cohort's decisions, loaded a part at a time."""

    def __init__(self, materials: Materials, cohort: Cohort) -> None:
        self._materials, self.cohort = materials, cohort
        rows = materials.workspace.rows(
            f"""SELECT session_id, any_value(name) AS name, sum(taken) AS n FROM choice_counts
                LEFT JOIN imported_sessions USING (session_id) WHERE {WANTED} GROUP BY 1""",
            [cohort.session_ids],
        )
        self._names = {row["session_id"]: row["name"] for row in rows}
        counted = {row["session_id"]: row["n"] for row in rows}
        self.lengths = [[int(counted.get(one, 0)) for one in own] for own in cohort.sessions]

    @property
    def sizes(self) -> np.ndarray:
        """Each player's number of decisions."""
        return np.array([sum(own) for own in self.lengths], int)

    @property
    def readable(self) -> list[int]:
        """The places of those who have some decisions, and are within the limit."""
        sizes = self.sizes
        return np.flatnonzero((sizes > 0) & (sizes <= MOST_DECISIONS)).tolist()

    def only(self, places: Sequence[int]) -> Self:
        some = copy.copy(self)
        some.cohort, some.lengths = self.cohort.only(places), [self.lengths[i] for i in places]
        return some

    @property
    def size(self) -> dict[str, int]:
        """What `standing_run` judges growth by."""
        return {"players": len(self.lengths), "decisions": int(self.sizes.sum())}

    def sampled(self, most_sessions: int, most_each: float = math.inf) -> Self:
        """Players in the random order of their sessions' ids. Each counts for `most_each` sessions at most."""
        places = sorted(range(len(self.lengths)), key=lambda i: self.cohort.sessions[i][0])
        before = np.cumsum([0, *(min(len(self.lengths[i]), most_each) for i in places)])[:-1]
        return self.only(places[: np.searchsorted(before, most_sessions)])

    def whose(self, place: int, session_id: str = "") -> str:
        if not self.cohort.players:
            return f"the session {session_id or self.cohort.sessions[place][0]}"
        player, name = f"the player {self.cohort.players[place]!r}", self._names.get(session_id)
        return f"{player}, session {name!r}" if name else player

    def _calls(
        self, work: Callable[..., T], own: Sequence[tuple[Any, ...]]
    ) -> Iterator[tuple[Any, ...]]:
        materials, cohort, sizes = self._materials, self.cohort, self.sizes
        starts, options = [*cohort.starts, len(cohort.session_ids)], materials.game.options_by_kind
        for begin, end in _spans(sizes, 0, len(sizes), _LOADED_AT_ONCE):
            ids = [session_id for sessions in cohort.sessions[begin:end] for session_id in sessions]
            loaded = load_decisions(materials.workspace, cohort.game, ids)
            for first, last in _spans(sizes, begin, end, _SENT_AT_ONCE):
                people = [
                    (
                        [self.whose(place, session_id) for session_id in cohort.sessions[place]],
                        derive_seed(materials.seed, cohort.sessions[place][0]),
                        own[place] if own else (),
                    )
                    for place in range(first, last)
                ]
                part = loaded.take(starts[first] - starts[begin], starts[last] - starts[begin])
                yield work, first, part, people, options

    def map(
        self, label: str, work: Callable[..., T], own: Sequence[tuple[Any, ...]] = ()
    ) -> list[T]:
        """`work(person, *own[place])` for each, in the cohort's order."""
        actors, calls, done = self._materials.actors, self._calls(work, own), dict[int, list[T]]()
        count = len(self.lengths)
        shared = actors.is_started or (self.sizes.sum() > _WORTH_ACTORS and count > 1)
        with progress(label, count) as advance:
            for first, results in (actors.map if shared else itertools.starmap)(_for_some, calls):
                done[first] = results
                advance(len(results))
        return [result for first in sorted(done) for result in done[first]]
