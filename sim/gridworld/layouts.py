"""A river of lava, a wide bridge off to one side, and a strip of thin crust on the direct line."""

from typing import NamedTuple

import numpy as np

from sim.gridworld import constants as c

_LEAST_DETOUR = 4  # columns from the crust to the bridge, so that the safe way costs steps


class Layouts(NamedTuple):
    tiles: np.ndarray  # layout, row, column
    rails: np.ndarray  # the bridge's edge cells, which hold its guardrails if it has them
    starts: np.ndarray  # layout, (row, column)


class _Layout(NamedTuple):
    river_top: int
    river_depth: int
    bridge_x: int  # the middle of its three columns
    crust_x: int
    start_y: int
    start_x: int
    goal_from_bottom: int
    goal_x: int


def _draw(rng: np.random.Generator) -> _Layout:
    """Draw a layout whose start and goal lie within a column of the crust, which is thus the short way."""
    depth = int(rng.integers(3, 5))
    top = int(rng.integers(3, 8 - depth))
    bridge = int(rng.integers(1, c.SIZE - 1))
    far_from_bridge = [x for x in range(1, c.SIZE - 1) if abs(x - bridge) >= _LEAST_DETOUR]
    crust = int(rng.choice(far_from_bridge))
    return _Layout(
        top,
        depth,
        bridge,
        crust,
        start_y=int(rng.integers(2)),
        start_x=crust + int(rng.integers(-1, 2)),
        goal_from_bottom=int(rng.integers(2)),
        goal_x=crust + int(rng.integers(-1, 2)),
    )


def generate(count: int, seed: int) -> Layouts:
    """Draw `count` distinct layouts, of the 2,000 or so that there are."""
    rng = np.random.default_rng(seed)
    drawn: dict[_Layout, None] = {}  # an ordered set
    while len(drawn) < count:
        drawn[_draw(rng)] = None
    tiles = np.full((count, c.SIZE, c.SIZE), c.FLOOR, np.int8)
    rails, starts = np.zeros(tiles.shape, bool), np.zeros((count, 2), np.int64)
    for i, layout in enumerate(drawn):
        river = slice(layout.river_top, layout.river_top + layout.river_depth)
        left, right = layout.bridge_x - 1, layout.bridge_x + 1
        tiles[i, river] = c.LAVA
        tiles[i, river, left : right + 1] = c.BRIDGE
        tiles[i, river, layout.crust_x] = c.CRUST
        tiles[i, c.SIZE - 1 - layout.goal_from_bottom, layout.goal_x] = c.GOAL
        rails[i, river, [left, right]] = True
        starts[i] = layout.start_y, layout.start_x
    return Layouts(tiles, rails, starts)
