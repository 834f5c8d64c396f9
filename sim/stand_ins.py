"""Players drawn from the priors, whose records are as long as those of the people in a log."""

from collections.abc import Iterator, Sequence

import numpy as np

from infra.digests import derive_seed, digest
from sim.contract import Session
from sim.lab import Lab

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


def stand_ins(lab: Lab, people: Sequence[Sequence[int]]) -> list[list[str]]:
    """Each stand-in's sessions. `people` has the number of decisions in each session of each person."""
    usual = np.mean([sum(lengths) for lengths in people])
    count, players = round(lab.sizes.stand_ins * np.clip(_USUAL_DECISIONS / usual, 1 / 3, 1)), []
    for i in range(count):
        cuts = list(_cuts(lengths := people[i % len(people)], lab.game.session_lengths or lengths))
        levels = [
            lab.level().first_decisions(cut) if cut and lab.game.session_lengths else lab.level()
            for cut in cuts
        ]
        traits = lab.random_traits("stand-in", i)
        name = digest(lab.seed, "stand-in", lab.policy(), i)
        numbered = enumerate(levels[:_MOST_SESSIONS])
        players.append(
            [
                Session(level, lab.policy(), traits, derive_seed(name, n), name)
                for n, level in numbered
            ]
        )
    ids = iter(lab.play("sessions like the logs'", [session for own in players for session in own]))
    return [[next(ids) for _ in own] for own in players]
