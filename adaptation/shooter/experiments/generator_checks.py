"""Checks on the generator itself: does it hit a difficulty, and does style show in play?"""

import numpy as np

from adaptation.shooter.difficulty import probe_bias
from adaptation.shooter.generation.orders import LevelOrder, remeasure
from adaptation.shooter.levels import make_levels
from adaptation.shooter.target import DifficultyTarget
from infra.digests import derive_seed
from sim.contract import Session
from sim.lab import Lab

TARGETS = np.linspace(0.13, 0.70, 20).round(2).tolist()
_FRESH_PLAYS = 8  # of each level, on seeds that refinement did not use
_LEVELS_FOR_EACH_PAIR = 8  # of the preset's levels, so that the check on style stays cheap
_STYLED = ("collector", "aggression", "skill")


def check_refinement(lab: Lab) -> str:
    """Measure how near levels come to their target difficulty, with refinement and without it."""
    orders = [
        LevelOrder(
            lab.random_traits("refine", d, i),
            DifficultyTarget.at(d),
            derive_seed(lab.seed, "refine", d, i),
        )
        for d in TARGETS
        for i in range(lab.sizes.refinements)
    ]
    with lab.run("refinement", levels=len(orders)) as run:
        unrefined = [order._replace(refined=False) for order in orders]
        levels = make_levels(lab, "levels to refine", orders + unrefined)
        fresh = dict(lab.pool.map(remeasure, [(level, lab.seed, _FRESH_PLAYS) for level in levels]))
        refined, drafts = levels[: len(orders)], levels[len(orders) :]
        (bias,) = lab.pool.map(probe_bias, [()])
        run.add(
            "refinement_checks",
            level=[level.key for level in refined],
            target=[order.target.difficulty for order in orders],
            draft_difficulty=[fresh[level.key] for level in drafts],
            difficulty=[fresh[level.key] for level in refined],
            probe_bias=[bias] * len(orders),
        )
    return run.id


def check_style(lab: Lab) -> str:
    """Have a median bot play pairs of levels, made for the low and the high end of one trait."""
    middling, pairs = (
        dict.fromkeys(lab.game.trait_names, 0.5),
        max(lab.sizes.levels // _LEVELS_FOR_EACH_PAIR, 2),
    )
    cases = [(trait, i) for trait in _STYLED for i in range(pairs)]
    with lab.run("style", pairs=pairs) as run:
        for split, value in (("low-style", 0.1), ("high-style", 0.9)):
            orders = [
                LevelOrder(
                    {**middling, trait: value},
                    DifficultyTarget.at(0.5),
                    derive_seed(lab.seed, "style", trait, i),
                )
                for trait, i in cases
            ]
            levels = make_levels(lab, f"{split} levels", orders)
            sessions = [
                Session(level, lab.policy(), middling, order.seed)
                for order, level in zip(orders, levels, strict=True)
            ]
            arms, rounds = [trait for trait, _ in cases], [i for _, i in cases]
            run.use(lab.play(f"{split} sessions", sessions), split, arm=arms, round=rounds)
    return run.id
