"""The replay loop: play, read, update the profile and the offset, make the next level, and again."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from adaptation import drift
from adaptation.outcomes import SessionOutcome, load_outcomes
from adaptation.rounds import add_advice, add_tiers, commit_round
from adaptation.tuning import LevelRequest, ReturningPlayer, Tuner, tuner_of
from adaptation.win_rate import add_win_rates
from infra.digests import digest
from readers.choosing import build_reader
from readers.interface import Cohort, Reader
from readers.materials import materials_for
from readers.posterior.beliefs import BetaBeliefs
from readers.posterior.from_measures import NAME, PosteriorReader
from sim.lab import Lab
from warehouse.storage.runs import Run

if TYPE_CHECKING:
    from infra.llm.model import LanguageModel

_STEADY_ROUNDS = 4  # A steady player's profile has settled by then.


class _Arm:
    """One way of choosing levels, and what it knows of each player so far."""

    def __init__(self, name: str, tuner: Tuner, reader: Reader, count: int) -> None:
        self.name, self._tuner, self._reader = name, tuner, reader
        self.beliefs = BetaBeliefs(*np.ones((2, count, len(tuner.game.traits))))
        self._histories: list[list[SessionOutcome]] = [[] for _ in range(count)]
        self._next_difficulties: list[float] = []

    def levels(self, number: int, players: Sequence[ReturningPlayer]) -> Sequence[Any]:
        """Make each player's level for a round. In round 0, everyone plays the standard level."""
        if not number:
            return [self._tuner.lab.level()] * len(players)
        if self.name == "staircase":
            return self._tuner.stairs(self._next_difficulties[: len(players)])
        requests = [
            LevelRequest(
                profile, difficulty, player.seed("level", number), paced=self.name == "paced"
            )
            for player, profile, difficulty in zip(
                players, self.beliefs.mean, self._next_difficulties, strict=False
            )
        ]
        return self._tuner.levels(f"round {number}, {self.name} levels", requests)

    def _read(self, ids: list[str]) -> BetaBeliefs:
        if isinstance(self._reader, PosteriorReader):
            return self._reader.beliefs(ids).beliefs
        game = self._tuner.game
        return BetaBeliefs.like(self._reader.read(Cohort.of(game, ids)).sessions, game)

    def learn(self, run: Run, number: int, ids: list[str]) -> None:
        """Update from a round's sessions. They are those of the first players, since the rest have stopped."""
        surface, outcomes = self._tuner.surface, load_outcomes(self._tuner.lab.workspace, ids)
        histories = self._histories[: len(ids)]
        for history, session_id in zip(histories, ids, strict=True):
            history.append(outcomes[session_id])
        if self.name == "staircase":
            self._next_difficulties = [surface.stair_step(history[-1]) for history in histories]
            return
        self.beliefs = self.beliefs.take(slice(len(ids))).updated(self._read(ids))
        advice = list(map(surface.advise, self.beliefs.mean, histories))
        self._next_difficulties = [one.difficulty for one in advice]
        if number or self.name == "inferred":  # The arms share their calibration.
            add_advice(run, ids, advice)


def play_rounds(
    run: Run, tuner: Tuner, reader: Reader, cast: list[tuple[str, ReturningPlayer]], rounds: int
) -> None:
    """Play every player in every arm, round by round. Stored levels and sessions are reused.

    `cast` pairs each player with their kind of change. The steady ones must come last, because they
    stop early.
    """
    lab, game = tuner.lab, tuner.game
    names = ["inferred", "staircase"]
    if tuner.can_pace:
        names.append("paced")
    arms = [_Arm(name, tuner, reader, len(cast)) for name in names]
    changing = {kind: tuner.changing(kind) for kind in drift.KINDS}
    add_tiers(run, [player for _, player in cast], [kind for kind, _ in cast])
    for number in range(rounds + 1):
        cast = [(kind, p) for kind, p in cast if kind != "steady" or number <= _STEADY_ROUNDS]
        kinds = [kind for kind, _ in cast]
        round_numbers = [number] * len(cast)
        players = [
            p._replace(traits=drift.traits_at(game, kind, changing.get(kind, {}), p.traits, number))
            for kind, p in cast
        ]
        for arm in arms:
            levels = arm.levels(number, players)
            sessions = [
                p.playing(lab, level, number) for p, level in zip(players, levels, strict=True)
            ]
            ids = lab.play(f"round {number}, {arm.name} sessions", sessions)
            run.use(ids, "rivals", arm=arm.name, round=round_numbers)
            add_win_rates(lab, run, sessions, ids)
            arm.learn(run, number, ids)
            if arm.name == "inferred":
                run.use(ids, "replay", arm=kinds, round=round_numbers)
                truth = np.array([tuner.profile_of(p.traits) for p in players])
                commit_round(
                    lab, run, number, kinds, [p.id for p in players], ids, arm.beliefs, truth
                )


def replay(
    lab: Lab,
    each: int | None = None,
    rounds: int | None = None,
    model: "LanguageModel | None" = None,
) -> str:
    """Run the loop. `each` is the number of players in every tier, and with every kind of change."""
    rounds = rounds or lab.sizes.rounds
    steady = each or lab.sizes.steady
    drifting = each or lab.sizes.drifting
    tuner, reader = tuner_of(lab, model), build_reader(NAME, materials_for(lab))
    cast = []
    for kind in drift.KINDS:
        for i in range(drifting):
            player_id = digest(lab.seed, lab.game.name, lab.policy(), kind, i)
            cast.append((kind, ReturningPlayer(player_id, lab.random_traits(kind, i))))
    cast += [("steady", player) for player in tuner.tiered_players("steady", steady)]
    settings = {"steady": steady, "drifting": drifting, "rounds": rounds, "policy": lab.policy()}
    model_id = reader.model_id if isinstance(reader, PosteriorReader) else reader.set_up.id
    with lab.run("replay", model=model_id, **settings, **tuner.settings) as run:
        if model:
            model.charge_to(run.id)
        play_rounds(run, tuner, reader, cast, rounds)
    return run.id
