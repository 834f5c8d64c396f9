"""The three policies. Each plans from the tiles and rails that it sees, and never knows the regime.

`robust` avoids lava and crust. `naive` only keeps between the rails. `conditional` acts as `robust`
does where it sees rails, and otherwise takes the short way over the crust.
"""

import numpy as np

from infra.compiling import rule
from sim.gridworld import constants as c

STEP_Y, STEP_X = np.array([1, 0, 0, -1]), np.array([0, 1, -1, 0])
_SHUNNED_COST = 10_000  # of a tile that the policy will not enter
_BESIDE_SHUNNED_COST = 20  # for each such tile that a slip could take it onto
_UNREACHED = 100 * _SHUNNED_COST  # more than any path costs


@rule
def inside(y: int, x: int) -> bool:
    return 0 <= y < c.SIZE and 0 <= x < c.SIZE


@rule
def _rail_density(tiles: np.ndarray, rails: np.ndarray) -> float:
    """Return the share of the bridge's edge cells that have a rail."""
    bridge = railed = 0
    for y in range(c.SIZE):
        for x in range(c.SIZE):
            bridge += tiles[y, x] == c.BRIDGE
            railed += rails[y, x]
    return railed / (bridge * 2 / 3)  # Two of its three columns are edges.


@rule
def _outside_the_rails(rails: np.ndarray, y: int, x: int) -> bool:
    left = right = False
    for other in range(c.SIZE):
        left |= rails[y, other] and other <= x
        right |= rails[y, other] and other >= x
    return left != right


@rule
def _shuns(policy: int, hasty: bool, tiles: np.ndarray, rails: np.ndarray, y: int, x: int) -> bool:
    if not inside(y, x):
        return False
    if policy == c.NAIVE:  # It has no notion of lava.
        return _outside_the_rails(rails, y, x)
    return tiles[y, x] == c.LAVA or (tiles[y, x] == c.CRUST and not hasty)


@rule
def plan(
    policy: int, tiles: np.ndarray, rails: np.ndarray, cost: np.ndarray, to_go: np.ndarray
) -> None:
    """Fill `to_go` with the policy's cost of reaching the goal through each tile, by value iteration."""
    hasty = policy == c.CONDITIONAL and _rail_density(tiles, rails) <= c.RAIL_THRESHOLD
    for y in range(c.SIZE):
        for x in range(c.SIZE):
            cost[y, x] = _SHUNNED_COST if _shuns(policy, hasty, tiles, rails, y, x) else 1
            for k in range(0 if hasty else 4):
                cost[y, x] += _BESIDE_SHUNNED_COST * _shuns(
                    policy, hasty, tiles, rails, y + STEP_Y[k], x + STEP_X[k]
                )
            to_go[y, x] = 0 if tiles[y, x] == c.GOAL else _UNREACHED
    changed = True
    while changed:
        changed = False
        for y in range(c.SIZE - 1, -1, -1):
            for x in range(c.SIZE):
                k = act(to_go, y, x)
                through = cost[y, x] + to_go[y + STEP_Y[k], x + STEP_X[k]]
                if through < to_go[y, x]:
                    to_go[y, x], changed = through, True


@rule
def act(to_go: np.ndarray, y: int, x: int) -> int:
    """Choose the direction of the neighbour with the least cost to go."""
    best, least = 0, 10 * _UNREACHED
    for k in range(4):
        if inside(y + STEP_Y[k], x + STEP_X[k]) and to_go[y + STEP_Y[k], x + STEP_X[k]] < least:
            best, least = k, to_go[y + STEP_Y[k], x + STEP_X[k]]
    return best
