"""Doing something for each player of a cohort, on the actors if there is much to do."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np

from infra.digests import derive_seed
from infra.errors import PlaytellError
from infra.progress import progress
from readers.inputs.evidence import WANTED
from readers.interface import Cohort, Materials
from readers.likelihood.fitting import Person
from readers.situations.vocabulary import with_kinds
from warehouse.query.decisions import Decisions, load_decisions

T = TypeVar("T")

MOST_DECISIONS = 200_000  # for one person
_LOADED_AT_ONCE, _SENT_AT_ONCE, _WORTH_ACTORS = 200_000, 2500, 30_000  # decisions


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
        if (total := total + sizes[place] + 20) >= most or place == last - 1:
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
        self.lengths = dict.fromkeys(cohort.session_ids, 0) | {
            r["session_id"]: r["n"] for r in rows
        }
        self.sizes = np.array([sum(map(self.lengths.__getitem__, own)) for own in cohort.sessions])
        if self.sizes.max(initial=0) > MOST_DECISIONS:
            who = self._whose(int(self.sizes.argmax()), "")
            raise PlaytellError(
                f"The limit is {MOST_DECISIONS:,} decisions a player, and {who} has more."
            )

    def _whose(self, place: int, session_id: str) -> str:
        if not self.cohort.players:
            return f"the session {session_id or self.cohort.sessions[place][0]}"
        name = self._names.get(session_id)
        return f"the player {self.cohort.players[place]!r}" + (
            f", session {name!r}" if name else ""
        )

    def _calls(
        self, work: Callable[..., T], own: Sequence[tuple[Any, ...]]
    ) -> Iterator[tuple[Any, ...]]:
        materials, cohort = self._materials, self.cohort
        starts, options = [*cohort.starts, len(self.lengths)], materials.game.options_by_kind
        for begin, end in _spans(self.sizes, 0, len(self.sizes), _LOADED_AT_ONCE):
            ids = [session_id for sessions in cohort.sessions[begin:end] for session_id in sessions]
            loaded = load_decisions(materials.workspace, cohort.game, ids)
            for first, last in _spans(self.sizes, begin, end, _SENT_AT_ONCE):
                people = [
                    (
                        [self._whose(place, session_id) for session_id in cohort.sessions[place]],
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
        shared = actors.is_started or (self.sizes.sum() > _WORTH_ACTORS and len(self.sizes) > 1)
        with progress(label, len(self.sizes)) as advance:
            for first, results in (actors.map if shared else itertools.starmap)(_for_some, calls):
                done[first] = results
                advance(len(results))
        return [result for first in sorted(done) for result in done[first]]
