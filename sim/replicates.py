"""Simulated records that are like those of the people in a log, for parameter recovery and predictive checks."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from infra.digests import derive_seed, digest
from sim.contract import Session, Simulator
from sim.lab import Lab
from warehouse.query.decisions import Decision

_PILOT_SESSIONS = 40  # played to see how long a simulated session lasts
# Recovery uses fewer players if records are longer than this, down to this share of the preset's number.
_USUAL_DECISIONS = 400
_LEAST_SHARE_OF_PLAYERS = 1 / 3
# These bound the cost of one simulated player.
_MOST_DECISIONS = 4000
_MOST_SESSIONS = 100

Traits = dict[str, float]
SessionLengths = Sequence[Sequence[int]]  # for each person, the decisions in each of their sessions


class DrawnPlayer(NamedTuple):
    traits: Traits
    by_session: list[Traits]  # with session effects


DrawPlayer = Callable[[int, np.random.Generator], DrawnPlayer]  # with that many sessions


class LengthMatching(NamedTuple):
    """Which simulated sessions stand for one real session.

    Usually they are repeated, and the last is cut short, until they have as many decisions as the real one. But
    where a player must win to go on, a long session is itself a sign of good play, and forcing its length would
    break that link. Such sessions are played whole, provided that they are about as long as the real ones.
    """

    simulated_length: float  # the mean number of decisions. It is 0 if that is unknown.
    whole_sessions: int = 0  # for each real session, if they are played whole

    @classmethod
    def of(cls, lab: Lab, draw: DrawPlayer, people: SessionLengths) -> Self:
        known_lengths = lab.game.session_lengths
        if len(set(known_lengths)) < 2:  # the length does not depend on the play
            return cls(known_lengths[0] if known_lengths else 0)

        rng = np.random.default_rng(derive_seed(lab.seed, "lengths"))
        pilot = [
            Session(lab.level(), lab.policy(), draw(1, rng).by_session[0], seed)
            for seed in range(_PILOT_SESSIONS)
        ]
        lengths = [len(decisions) for decisions in lab.simulator.decisions_of(pilot)]
        simulated_length = max(float(np.mean(lengths)), 1)
        real_length = float(np.mean([length for own in people for length in own]))
        count = round(real_length / simulated_length)
        sd_of_total = np.std(lengths) * np.sqrt(count)
        are_alike = abs(real_length - count * simulated_length) <= sd_of_total
        return cls(simulated_length, count if are_alike and not lab.game.meets_logs else 0)

    def limits(self, real_length: int) -> list[int | None]:
        """For each simulated session that stands for this real one, the decisions to keep. None keeps all."""
        if self.whole_sessions or not self.simulated_length:
            return [None] * max(self.whole_sessions, 1)
        count, remainder = divmod(real_length, max(round(self.simulated_length), 1))
        limits: list[int | None] = [None] * count
        if remainder:
            limits.append(remainder)
        return limits


class Replicator(NamedTuple):
    """Plays posterior predictive replicates, which are counted and never stored. It is sent to the actors."""

    simulator: Simulator
    policy: str
    matching: LengthMatching

    def replicate(
        self, traits: Mapping[str, float], real_length: int, seed: int
    ) -> list[list[Decision]]:
        game, limits = self.simulator.game, self.matching.limits(real_length)
        medians = {trait.name: float(trait.prior.at(0.5)) for trait in game.traits}
        level = self.simulator.level(game.levels[0])
        sessions = [
            Session(level, self.policy, medians | dict(traits), derive_seed(seed, number))
            for number in range(len(limits))
        ]
        played = self.simulator.decisions_of(sessions)
        return [decisions[:limit] for decisions, limit in zip(played, limits, strict=True)]


class RecoveryPlayers(NamedTuple):
    """Simulated players whose sessions are stored."""

    sessions: list[list[str]]  # each player's session ids
    traits: list[Traits]


def _within_limit(lengths: Sequence[int]) -> list[int]:
    decisions_before = np.cumsum([0, *lengths])[:-1]
    kept = np.minimum(lengths, _MOST_DECISIONS - decisions_before)
    return kept[kept > 0].tolist()


def recovery_players(lab: Lab, draw: DrawPlayer, people: SessionLengths) -> RecoveryPlayers:
    """Draw players, and have each play a record as long as one real person's."""
    matching = LengthMatching.of(lab, draw, people)
    mean_decisions = np.mean([sum(own) for own in people])
    share = np.clip(_USUAL_DECISIONS / mean_decisions, _LEAST_SHARE_OF_PLAYERS, 1)
    players, truths = [], []
    for number in range(round(lab.sizes.stand_ins * share)):
        name = digest(lab.seed, "stand-in", lab.policy(), number)
        real_lengths = _within_limit(people[number % len(people)])
        player = draw(len(real_lengths), np.random.default_rng(derive_seed(name)))
        sessions: list[Session] = []
        for real_length, traits in zip(real_lengths, player.by_session, strict=True):
            for limit in matching.limits(real_length):
                level = lab.level().first_decisions(limit) if limit else lab.level()
                seed = derive_seed(name, len(sessions))
                sessions.append(Session(level, lab.policy(), traits, seed, name))
        players.append(sessions[:_MOST_SESSIONS])
        truths.append(player.traits)
    ids = iter(lab.play("sessions like the logs'", [session for own in players for session in own]))
    return RecoveryPlayers([[next(ids) for _ in own] for own in players], truths)
