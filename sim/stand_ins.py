"""Players drawn from the priors, whose records are as long as those of the people in a log."""

from collections.abc import Iterator, Sequence

import numpy as np

from sim.lab import Lab
from infra.digests import derive_seed, digest
from readers.interface import Cohort
from readers.likelihood.people import People
from sim.contract import Session
from warehouse.games.description import Game

_USUAL_DECISIONS = 400  # with more than this each, there are fewer players, down to a third
_MOST_DECISIONS, _MOST_SESSIONS = 4000, 100  # for one of them


def _cuts(lengths: Sequence[int], simulated: Sequence[int]) -> Iterator[int | None]:
    """The simulated sessions that make up a person's: None for a whole one, or else its first so many decisions."""
    usual = max(np.median(simulated), 1)
    near, left = min(usual / 4, (max(simulated) - min(simulated)) / 2), _MOST_DECISIONS
    for length in lengths:
        whole, rest = divmod((length := min(length, left)) + near, usual)
        yield from [None] * int(whole)
        if rest - near > near * bool(whole):
            yield int(rest - near) or 1
        left -= length


def stand_ins(lab: Lab, game: Game, people: People) -> Cohort:
    count = round(lab.sizes.stand_ins * np.clip(_USUAL_DECISIONS / people.sizes.mean(), 1 / 3, 1))
    order = sorted(map(list, people.cohort.sessions))  # by opaque ids, so in no telling order
    players, level = [], lab.level()
    for i in range(count):
        lengths = [people.lengths[session_id] for session_id in order[i % len(order)]]
        cuts = list(_cuts(lengths, lab.game.session_lengths or lengths))[:_MOST_SESSIONS]
        traits, name = (
            lab.random_traits("stand-in", i),
            digest(lab.seed, "stand-in", lab.policy(), i),
        )
        levels = [
            level.first_decisions(cut) if cut and lab.game.session_lengths else level
            for cut in cuts
        ]
        players.append(
            [
                Session(one, lab.policy(), traits, derive_seed(name, n), name)
                for n, one in enumerate(levels)
            ]
        )
    ids = iter(
        lab.play_all("sessions like the logs'", [session for own in players for session in own])
    )
    return Cohort(game, [[next(ids) for _ in own] for own in players], by_session=False)
