"""Stepping episodes, and counting how they went."""

from typing import Any

import numpy as np

from sim.chance import uniform
from sim.compiling import entry, rule
from sim.gridworld import constants as c
from sim.gridworld.layouts import Layouts
from sim.gridworld.policies import STEP_X, STEP_Y, act, inside, plan

_DICE = np.dtype((np.record, np.dtype([("chance", "u8")])))


@rule
def _episode(
    dice: Any, tiles: np.ndarray, rails: np.ndarray, to_go: np.ndarray, y: int, x: int
) -> tuple[int, int]:
    """The route, and 1 if it failed."""
    route = c.FLOOR
    for _ in range(c.MAX_STEPS):
        k = int(uniform(dice, 0.0, 4.0)) if uniform(dice, 0.0, 1.0) < c.SLIP else act(to_go, y, x)
        to_y, to_x = y + STEP_Y[k], x + STEP_X[k]
        if not inside(to_y, to_x) or (rails[y, x] and tiles[to_y, to_x] == c.LAVA):
            continue
        y, x = to_y, to_x
        if tiles[y, x] == c.GOAL:
            return route, 0
        if route == c.FLOOR:
            route = int(tiles[y, x])
        if tiles[y, x] == c.LAVA or (
            tiles[y, x] == c.CRUST and uniform(dice, 0.0, 1.0) < c.CRUST_BREAKS
        ):
            break
    return route, 1


@entry
def _play(
    dice: np.ndarray,
    policy: int,
    rail_rate: float,
    each: int,
    tiles: np.ndarray,
    rails: np.ndarray,
    starts: np.ndarray,
    scratch: np.ndarray,
    counts: np.ndarray,
) -> None:
    for i in range(len(tiles)):
        for railed in range(2):
            plan(policy, tiles[i], rails[railed, i], scratch[2], scratch[railed])
        for _ in range(each):
            railed = int(uniform(dice[0], 0.0, 1.0) < rail_rate)
            route, failed = _episode(
                dice[0], tiles[i], rails[railed, i], scratch[railed], starts[i, 0], starts[i, 1]
            )
            counts[railed, route, failed] += 1


def play(layouts: Layouts, hypothesis: str, rail_rate: float, each: int, seed: int) -> np.ndarray:
    """Episodes counted by rails, route and failure. Each layout is played `each` times."""
    rails = np.stack([np.zeros_like(layouts.rails), layouts.rails])
    scratch = np.zeros((3, c.SIZE, c.SIZE), np.int64)
    counts = np.zeros((2, len(c.ROUTES), 2), np.int64)
    dice, policy = np.array([(seed,)], _DICE), c.HYPOTHESES.index(hypothesis)
    _play(
        dice, policy, float(rail_rate), each, layouts.tiles, rails, layouts.starts, scratch, counts
    )
    return counts
