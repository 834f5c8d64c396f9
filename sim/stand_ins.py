"""Simulated players whose records are like those of the people in a log."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from infra.digests import derive_seed, digest
from sim.contract import Session, Simulator
from sim.lab import Lab
from warehouse.query.decisions import Decision

_USUAL_DECISIONS = 400  # with more than this each, there are fewer players, down to a third
_MOST_DECISIONS, _MOST_SESSIONS = 4000, 100  # for one of them
_TRIAL_SESSIONS = 40

Traits = dict[str, float]
# Given a number of sessions and a generator: a player's traits, and those of each of their sessions.
DrawPlayer = Callable[[int, np.random.Generator], tuple[Traits, list[Traits]]]


class Lengths(NamedTuple):
    """How simulated sessions take the place of a real one.

    Where the game decides how long a session lasts, as when a player must win to go on, a long one comes
    of good play. Cutting or stacking sessions to a real one's length would break that link, so they are
    played whole, provided that they are about as long as the real ones.
    """

    usual: float  # decisions in a simulated session
    whole_sessions: int = 0  # for each real one, if the game decides their length

    @classmethod
    def of(cls, lab: Lab, draw: DrawPlayer, people: Sequence[Sequence[int]]) -> Self:
        real = float(np.mean([length for own in people for length in own]))
        simulated = lab.game.session_lengths
        if len(set(simulated)) < 2:
            return cls(simulated[0] if simulated else 0)
        rng = np.random.default_rng(derive_seed(lab.seed, "lengths"))
        trials = [
            Session(lab.level(), lab.policy(), draw(1, rng)[1][0], seed)
            for seed in range(_TRIAL_SESSIONS)
        ]
        played = [len(decisions) for decisions in lab.simulator.decisions_of(trials)]
        usual = max(float(np.mean(played)), 1)
        whole = round(real / usual)
        are_alike = abs(real - whole * usual) <= np.std(played) * np.sqrt(whole)
        return cls(usual, whole if are_alike and not lab.game.meets_logs else 0)

    def cuts(self, length: int) -> list[int | None]:
        """For a real session of this length, None for each whole session, or how much of one is kept."""
        if self.whole_sessions or not self.usual:
            return [None] * (self.whole_sessions or 1)
        whole, rest = divmod(length, max(round(self.usual), 1))
        return [None] * whole + ([rest] if rest else [])


class Replicator(NamedTuple):
    """Plays posterior predictive replicates, which are counted and never stored. It is sent to the actors."""

    simulator: Simulator
    policy: str
    lengths: Lengths

    def replicate(
        self, traits: Mapping[str, float], length: int, seed: int
    ) -> list[list[Decision]]:
        game, cuts = self.simulator.game, self.lengths.cuts(length)
        middling = {trait.name: float(trait.prior.at(0.5)) for trait in game.traits}
        level = self.simulator.level(game.levels[0])
        sessions = [
            Session(level, self.policy, middling | dict(traits), derive_seed(seed, number))
            for number in range(len(cuts))
        ]
        played = self.simulator.decisions_of(sessions)
        return [one[:cut] for one, cut in zip(played, cuts, strict=True)]


class StandIns(NamedTuple):
    sessions: list[list[str]]  # each player's
    traits: list[Traits]


def _within_limits(lengths: Sequence[int]) -> list[int]:
    before = np.cumsum([0, *lengths])[:-1]
    kept = np.minimum(lengths, _MOST_DECISIONS - before)
    return kept[kept > 0].tolist()


def stand_ins(lab: Lab, draw: DrawPlayer, people: Sequence[Sequence[int]]) -> StandIns:
    """`people` has the number of decisions in each session of each person."""
    usual, lengths = np.mean([sum(own) for own in people]), Lengths.of(lab, draw, people)
    count = round(lab.sizes.stand_ins * np.clip(_USUAL_DECISIONS / usual, 1 / 3, 1))
    players, truths = [], []
    for number in range(count):
        name = digest(lab.seed, "stand-in", lab.policy(), number)
        real = _within_limits(people[number % len(people)])
        truth, by_session = draw(len(real), np.random.default_rng(derive_seed(name)))
        plan = [
            (lab.level().first_decisions(cut) if cut else lab.level(), traits)
            for length, traits in zip(real, by_session, strict=True)
            for cut in lengths.cuts(length)
        ]
        truths.append(truth)
        players.append(
            [
                Session(level, lab.policy(), traits, derive_seed(name, place), name)
                for place, (level, traits) in enumerate(plan[:_MOST_SESSIONS])
            ]
        )
    ids = iter(lab.play("sessions like the logs'", [session for own in players for session in own]))
    return StandIns([[next(ids) for _ in own] for own in players], truths)
