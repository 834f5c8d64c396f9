"""Adaptation against its controls: the same players and seeds in six arms."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from adaptation.shooter.experiments.surface import surface_of
from adaptation.shooter.generation.orders import VERSION, Order
from adaptation.shooter.levels import director_name, make_levels
from adaptation.shooter.target import Surface, Target
from infra.digests import derive_seed, digest
from readers.materials import materials_for
from readers.registry import build_reader
from readers.scoring import read_into
from sim.contract import Session
from sim.lab import Lab
from sim.shooter.level import StoredLevel

if TYPE_CHECKING:
    from infra.llm.model import Model

TIERS = (0.1, 0.3, 0.5, 0.7, 0.9)
FIXED, EASING = 0.5, 0.3
_SEARCHED = np.arange(0.40, 0.61, 0.025).round(3).tolist()


class Player(NamedTuple):
    id: str
    traits: Mapping[str, float]

    def seed(self, *purpose: object) -> int:
        return derive_seed(self.id, *purpose)

    def playing(self, lab: Lab, level: object, *purpose: object) -> Session:
        return Session(level, lab.policy(), self.traits, self.seed(*purpose), self.id)


def tiered_players(lab: Lab, purpose: str, each: int) -> list[Player]:
    """`each` players for every tier in turn, with their other traits random."""
    return [
        Player(
            digest(lab.seed, purpose, tier, i),
            lab.random_traits(purpose, tier, i) | {"dodge": tier},
        )
        for tier in TIERS
        for i in range(each)
    ]


def orders_for(
    lab: Lab, surface: Surface, profiles: np.ndarray, seeds: Sequence[int]
) -> list[Order]:
    """A trait that went unread counts as middling."""
    rows = np.nan_to_num(profiles, nan=0.5).round(3).tolist()
    named = [dict(zip(lab.game.trait_names, row, strict=True)) for row in rows]
    return [Order(p, surface.target(p), seed) for p, seed in zip(named, seeds, strict=True)]


def _for_everyone(lab: Lab, difficulty: float, count: int) -> list[Order]:
    """Several levels of one difficulty, so that no arm rests on the luck of one draft."""
    middling = dict.fromkeys(lab.game.trait_names, 0.5)
    return [
        Order(middling, Target.at(difficulty), derive_seed(lab.seed, "all", i))
        for i in range(count)
    ]


def _best_fixed(lab: Lab, each: int, variety: int, model: "Model | None") -> float:
    """The one difficulty with the best mean flow score, found on other players."""
    settings = {
        "each": each,
        "variety": variety,
        "generator": VERSION,
        "director": director_name(model),
    }
    if not (run_id := lab.finished("best-fixed", **settings)):
        players = tiered_players(lab, "search", each)
        with lab.run("best-fixed", **settings) as run:
            orders = [order for d in _SEARCHED for order in _for_everyone(lab, d, variety)]
            levels = make_levels(lab, "levels for the best-fixed search", orders, model)
            sessions = [
                player.playing(lab, levels[first + i % variety])
                for first in range(0, len(levels), variety)
                for i, player in enumerate(players)
            ]
            run.use(lab.play_all("best-fixed search", sessions), "search")
        run_id = run.id
    return lab.workspace.rows(
        """SELECT difficulty FROM arm_sessions WHERE run_id = ?
           GROUP BY difficulty ORDER BY round(avg(flow_score), 9), difficulty LIMIT 1""",
        [run_id],
    )[0]["difficulty"]


def adapt(
    lab: Lab, reader_name: str = "posterior", each: int | None = None, model: "Model | None" = None
) -> str:
    """`each` is the number of players in a tier. With a `model`, that directs the levels."""
    each, reader = each or lab.sizes.cell, build_reader(reader_name, materials_for(lab))
    players, surface = tiered_players(lab, "arms", each), surface_of(lab)
    seeds, variety = [player.seed("level") for player in players], min(each, 10)
    settings = {"reader": reader.set_up.id, "players": each, "director": director_name(model)}
    with lab.run("adaptation", **settings) as run:
        if model:
            model.charge_to(run.id)
        shared = {"fixed": FIXED, "easing": EASING}
        shared["best-fixed"] = _best_fixed(lab, max(each // 5, 2), variety, model)
        calibration = [player.playing(lab, lab.level(), "calibration") for player in players]
        ids = lab.play_all("calibration sessions", calibration)
        profiles = {
            "truth": np.array(
                [[p.traits[trait] for trait in lab.game.trait_names] for p in players]
            ),
            "inferred": read_into(run, lab.game, reader, "calibration", ids),
        }
        run.use(reader.training, "train")
        levels: dict[str, list[StoredLevel]] = {
            arm: make_levels(lab, f"{arm} levels", orders_for(lab, surface, values, seeds), model)
            for arm, values in profiles.items()
        }
        # Everyone gets the level of their counterpart in the farthest tier; the middle, an expert's.
        levels["mismatch"] = levels["truth"][-each:] * 3 + levels["truth"][:each] * 2
        for arm, difficulty in shared.items():
            few = make_levels(lab, f"{arm} levels", _for_everyone(lab, difficulty, variety), model)
            levels[arm] = [few[i % variety] for i in range(len(players))]
        for arm, given in levels.items():
            sessions = [
                p.playing(lab, level, "arm") for p, level in zip(players, given, strict=True)
            ]
            run.use(lab.play_all(f"{arm} sessions", sessions), "arms", arm=arm)
    return run.id
