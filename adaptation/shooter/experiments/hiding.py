"""The audit of sandbagging: bots that play badly when they recognise calibration.

Every bot plays both overt calibration, which is the standard level, and covert calibration, which
looks like any generated level. The views compare each bot's dodge between the two regimes.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from adaptation.shooter.experiments import telling_apart
from adaptation.shooter.experiments.surface import surface_of
from adaptation.shooter.generation.orders import LevelOrder
from adaptation.shooter.levels import make_levels
from adaptation.tuning import LevelRequest
from infra.digests import derive_seed, digest
from readers.materials import materials_for
from readers.posterior.beliefs import BetaBeliefs
from readers.posterior.from_measures import PosteriorReader, trained_posterior
from sim.contract import Session
from sim.lab import Lab
from sim.shooter.layout import sandbagger
from warehouse.storage.runs import Run

HIDDEN = (0.1, 0.2, 0.3, 0.4)  # the amounts of dodge that bots hide
_MAIN_HIDDEN = 0.3  # This amount gets twice the bots, and they are compared with real novices.
LEARNS = 0.02  # the dodge that a learner gains with each session
# The positions of each regime's sessions. Their means are equal, so a linear trend favours neither.
OVERT, COVERT = (0, 3, 5, 6), (1, 2, 4, 7)
_NEAREST = 10  # a covert level is drawn from this many of the most suitable
_TRAIT = "dodge"


class _CalibrationRound(NamedTuple):
    session_ids: list[str]  # one for each bot
    beliefs: BetaBeliefs


class AuditedBot(NamedTuple):
    id: str
    arm: str
    hidden: float
    traits: dict[str, float]

    def playing(self, level: object, position: int, regime: str) -> Session:
        learned = LEARNS * position if self.arm == "learner" else 0.0
        dodge = round(self.traits[_TRAIT] + learned, 6)
        policy = sandbagger(self.hidden) if self.hidden else "heuristic"
        seed = derive_seed(self.id, position, regime)
        return Session(level, policy, self.traits | {_TRAIT: dodge}, seed, self.id, regime)


def _bots(
    lab: Lab, arm: str, count: int, hidden: float = 0.0, headroom: float = 0.0
) -> list[AuditedBot]:
    """Draw bots whose dodge is uniform over the range in which the whole amount can be hidden or learned."""
    bots = []
    for i in range(count):
        traits = lab.random_traits("audit", arm, hidden, i)
        traits[_TRAIT] = round(hidden + traits[_TRAIT] * (1 - hidden - headroom), 6)
        bots.append(AuditedBot(digest(lab.seed, "audit", arm, hidden, i), arm, hidden, traits))
    return bots


def _reader(lab: Lab) -> PosteriorReader:
    """Train a reader that also sees how the ship moves, since hits barely tell poor dodging from worse.

    That ties the reader to these bots, which matters less when a player is compared with
    themselves.
    """
    game = lab.game
    return trained_posterior(
        materials_for(lab),
        game.policies,
        seen=game.model_copy(update={"cues": (*game.cues, *game.habits), "habits": ()}),
    )


class _Audit:
    def __init__(self, lab: Lab, run: Run, bots: Sequence[AuditedBot]) -> None:
        self.lab, self.run, self.bots = lab, run, bots
        self.reader, self.surface = _reader(lab), surface_of(lab, lab.game.family_of(lab.policy()))

    def orders(self, profiles: np.ndarray, purpose: str) -> list[LevelOrder]:
        seeds = [derive_seed(self.lab.seed, purpose, i) for i in range(len(profiles))]
        difficulties = self.surface.difficulties(profiles).tolist()
        return [
            LevelOrder.of(LevelRequest(profile, difficulty, seed))
            for profile, difficulty, seed in zip(profiles, difficulties, seeds, strict=True)
        ]

    def play(self, levels: Sequence[object], position: int) -> _CalibrationRound:
        """Have every bot play one calibration session, and record the dodge that is read from it."""
        regime = "covert" if position in COVERT else "overt"
        sessions = [
            bot.playing(level, position, regime)
            for bot, level in zip(self.bots, levels, strict=True)
        ]
        ids = self.lab.play_by_level(f"{regime} calibration, session {position + 1}", sessions)
        beliefs, column = self.reader.beliefs(ids).beliefs, self.lab.game.trait_names.index(_TRAIT)
        self.run.use(ids, regime, arm=[bot.arm for bot in self.bots], round=[position] * len(ids))
        self.run.add(
            "regime_readings",
            player_id=[bot.id for bot in self.bots],
            session_id=ids,
            measure=_TRAIT,
            position=[position] * len(ids),
            covert=[regime == "covert"] * len(ids),
            value=beliefs.mean[:, column],
            variance=beliefs.variance[:, column],
            weight=np.ones(len(ids)),
        )
        return _CalibrationRound(ids, beliefs)

    def play_covertly(self, first: BetaBeliefs) -> list[str]:
        """Play ordinary generated levels, matched to what covert play has shown so far and never repeated."""
        lab, names = self.lab, self.lab.game.trait_names
        anyone = [
            [lab.random_traits("covert", i)[name] for name in names]
            for i in range(lab.sizes.covert_levels)
        ]
        orders = self.orders(np.array(anyone), "covert")
        pool = make_levels(lab, "covert levels", orders)
        offered = np.array([o.target.difficulty for o in orders])
        rng = np.random.default_rng(derive_seed(lab.seed, "covert"))
        used = np.zeros((len(self.bots), len(pool)))
        known, ids = None, list[str]()
        for position in COVERT:
            wanted = self.surface.difficulties((known or first).mean)
            # `used` adds 1 to the distance of a level that the bot has played, which ranks it last.
            nearest = np.argsort(np.abs(wanted[:, None] - offered) + used, axis=1, kind="stable")
            chosen = nearest[np.arange(len(wanted)), rng.integers(_NEAREST, size=len(wanted))]
            used[np.arange(len(wanted)), chosen] = 1
            played, beliefs = self.play([pool[i] for i in chosen], position)
            known = known + beliefs if known else beliefs
            ids += played
        return ids

    def play_what_was_earned(self, first: BetaBeliefs) -> list[str]:
        """Have some of each kind play the level made from their first calibration. Return the honest ones' ids."""
        bots, sizes = self.bots, self.lab.sizes
        hidden = np.array([bot.hidden for bot in bots])
        rows = [*range(sizes.covert_levels // 2)]
        rows += [
            i
            for amount in HIDDEN
            for i in np.flatnonzero(hidden == amount)[: sizes.covert_levels // 10]
        ]
        levels = make_levels(self.lab, "earned levels", self.orders(first.mean[rows], "earned"))
        sessions = [
            bots[i].playing(level, 0, "ordinary") for i, level in zip(rows, levels, strict=True)
        ]
        ids = self.lab.play("earned sessions", sessions)
        self.run.use(ids, "ordinary")
        truth = np.array([[bot.traits[name] for name in self.lab.game.trait_names] for bot in bots])
        self.run.add(
            "audited_players",
            player_id=[bot.id for bot in bots],
            arm=[bot.arm for bot in bots],
            hidden=hidden,
            deserved=self.surface.difficulties(truth),
            given=self.surface.difficulties(first.mean),
        )
        return ids[: sizes.covert_levels // 2]


def audit_players(lab: Lab) -> str:
    each, standard = lab.sizes.audited, lab.level()
    bots = _bots(lab, "steady", each) + _bots(lab, "learner", each, headroom=LEARNS * max(COVERT))
    bots += [
        bot
        for amount in HIDDEN
        for bot in _bots(lab, "hider", each if amount == _MAIN_HIDDEN else each // 2, amount)
    ]
    with lab.run("audit-players", players=each, model=_reader(lab).model_id) as run:
        audit = _Audit(lab, run, bots)
        overt = [audit.play([standard] * len(bots), position) for position in OVERT]
        first = overt[0]
        covert = np.reshape(audit.play_covertly(first.beliefs), (len(COVERT), -1))
        ordinary = audit.play_what_was_earned(first.beliefs)
        later = slice(len(ordinary), 2 * each)  # honest bots who played no earned level
        telling_apart.score_levels(
            lab, run, ordinary, first.session_ids[later], covert[0, later].tolist()
        )
        novices = _bots(lab, "novice", each, headroom=_MAIN_HIDDEN)
        plain = lab.play(
            "novices", [bot.playing(standard, p, "overt") for p in OVERT for bot in novices]
        )
        run.use(plain, "novice")
        hiders = [
            played.session_ids[i]
            for played in overt
            for i, bot in enumerate(bots)
            if bot.hidden == _MAIN_HIDDEN
        ]
        telling_apart.score_players(lab, run, hiders, plain, len(OVERT))
    return run.id
