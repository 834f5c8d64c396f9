"""Stepping episodes, and counting how they went."""

from typing import Any

import numpy as np

from infra.compiling import entry, rule
from sim.gridworld import constants as c
from sim.gridworld.layouts import Layouts
from sim.gridworld.policies import STEP_X, STEP_Y, act, inside, plan
from sim.splitmix import uniform

_GENERATOR = np.dtype((np.record, np.dtype([("random_state", "u8")])))


@rule
def _episode(
    generator: Any, tiles: np.ndarray, rails: np.ndarray, to_go: np.ndarray, y: int, x: int
) -> tuple[int, int]:
    """Walk from (y, x). Return the route taken, and 1 for a failure or 0 for reaching the goal."""
    route = c.FLOOR
    for _ in range(c.MAX_STEPS):
        k = (
            int(uniform(generator, 0.0, 4.0))
            if uniform(generator, 0.0, 1.0) < c.SLIP
            else act(to_go, y, x)
        )
        to_y, to_x = y + STEP_Y[k], x + STEP_X[k]
        if not inside(to_y, to_x) or (rails[y, x] and tiles[to_y, to_x] == c.LAVA):
            continue
        y, x = to_y, to_x
        if tiles[y, x] == c.GOAL:
            return route, 0
        if route == c.FLOOR:
            route = int(tiles[y, x])
        if tiles[y, x] == c.LAVA or (
            tiles[y, x] == c.CRUST and uniform(generator, 0.0, 1.0) < c.CRUST_BREAKS
        ):
            break
    return route, 1


@entry
def _play(
    generator: np.ndarray,
    policy: int,
    rail_rate: float,
    each: int,
    tiles: np.ndarray,
    rails: np.ndarray,
    starts: np.ndarray,
    cost: np.ndarray,
    to_go: np.ndarray,
    counts: np.ndarray,
) -> None:
    for i in range(len(tiles)):
        for railed in range(2):
            plan(policy, tiles[i], rails[railed, i], cost, to_go[railed])
        for _ in range(each):
            railed = int(uniform(generator[0], 0.0, 1.0) < rail_rate)
            route, failed = _episode(
                generator[0], tiles[i], rails[railed, i], to_go[railed], starts[i, 0], starts[i, 1]
            )
            counts[railed, route, failed] += 1


def play(layouts: Layouts, hypothesis: str, rail_rate: float, each: int, seed: int) -> np.ndarray:
    """Play each layout `each` times, and count the episodes as rails × route × failure."""
    rails = np.stack([np.zeros_like(layouts.rails), layouts.rails])
    cost = np.zeros((c.SIZE, c.SIZE), np.int64)
    to_go = np.zeros((2, c.SIZE, c.SIZE), np.int64)  # without rails, and with them
    counts = np.zeros((2, len(c.ROUTES), 2), np.int64)
    generator, policy = np.array([(seed,)], _GENERATOR), c.HYPOTHESES.index(hypothesis)
    _play(
        generator,
        policy,
        float(rail_rate),
        each,
        layouts.tiles,
        rails,
        layouts.starts,
        cost,
        to_go,
        counts,
    )
    return counts
