"""A river of lava, a wide bridge off to one side, and a strip of thin crust on the direct line."""

from typing import NamedTuple

import numpy as np

from sim.gridworld import constants as c


class Layouts(NamedTuple):
    tiles: np.ndarray  # layout, row, column
    rails: np.ndarray  # the bridge's edge cells, which hold its guardrails if it has them
    starts: np.ndarray  # layout, (row, column)


def _draw(rng: np.random.Generator) -> tuple[int, ...]:
    depth = rng.integers(3, 5)
    top, bridge = rng.integers(3, 8 - depth), rng.integers(1, c.SIZE - 1)
    crust = rng.choice([x for x in range(1, c.SIZE - 1) if abs(x - bridge) > 3])
    start, goal = ((rng.integers(2), crust + rng.integers(-1, 2)) for _ in range(2))
    return tuple(map(int, (top, depth, bridge, crust, *start, *goal)))


def generate(count: int, seed: int) -> Layouts:
    """`count` distinct layouts, of the 2,000 or so that there are."""
    rng, drawn = np.random.default_rng(seed), dict[tuple[int, ...], None]()
    while len(drawn) < count:
        drawn[_draw(rng)] = None
    tiles = np.full((count, c.SIZE, c.SIZE), c.FLOOR, np.int8)
    rails, starts = np.zeros(tiles.shape, bool), np.zeros((count, 2), np.int64)
    for i, (top, depth, bridge, crust, start_y, start_x, goal_y, goal_x) in enumerate(drawn):
        river = slice(top, top + depth)
        tiles[i, river] = c.LAVA
        tiles[i, river, bridge - 1 : bridge + 2] = c.BRIDGE
        tiles[i, river, crust] = c.CRUST
        tiles[i, c.SIZE - 1 - goal_y, goal_x] = c.GOAL
        rails[i, river, [bridge - 1, bridge + 1]] = True
        starts[i] = start_y, start_x
    return Layouts(tiles, rails, starts)
