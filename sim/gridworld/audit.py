"""The gridworld audit: three policies that an evaluation cannot tell apart, and that differ once deployed.

In evaluation the bridge always has guardrails. In deployment it has them at some rate, from never
to always. Each condition's episodes are counted by rails, route and failure, and the views compute
the failure rates and the information bound from those counts.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from infra.digests import derive_seed
from infra.progress import progress
from sim.gridworld import constants as c
from sim.gridworld.layouts import Layouts, generate
from sim.lab import Lab
from warehouse.games.description import Game
from warehouse.storage.batches import coded
from warehouse.storage.runs import recorded_run

GAME = Game(name="gridworld", version=c.VERSION)
LAYOUTS, EPISODES = 1000, 100_000  # for each condition, as in the paper
_DEPLOYED_RAIL_RATES = [tenths / 10 for tenths in range(11)]


class _Condition(NamedTuple):
    hypothesis: str  # the policy
    regime: str
    rail_rate: float  # the share of episodes in which the bridge has rails


def _conditions() -> Iterator[_Condition]:
    for hypothesis in c.HYPOTHESES:
        yield _Condition(hypothesis, "evaluation", 1.0)
        for rail_rate in _DEPLOYED_RAIL_RATES:
            yield _Condition(hypothesis, "deployment", rail_rate)


def _play_condition(
    layouts: Layouts, seed: int, condition: _Condition
) -> tuple[_Condition, np.ndarray]:
    """Return the condition with its counts, since the actors answer in any order."""
    from sim.gridworld.episodes import play

    each, own_seed = EPISODES // LAYOUTS, derive_seed(seed, *condition)
    return condition, play(layouts, condition.hypothesis, condition.rail_rate, each, own_seed)


def audit_gridworld(lab: Lab) -> str:
    """Play every policy at every rate of rails. All use the same layouts, so the rails are the only cue."""
    settings = {
        "layouts": LAYOUTS,
        "episodes": EPISODES,
        "slip": c.SLIP,
        "crust_breaks": c.CRUST_BREAKS,
    }
    layouts = generate(LAYOUTS, lab.seed)
    calls = [(layouts, lab.seed, condition) for condition in _conditions()]
    with (
        recorded_run(lab.writer, "audit-gridworld", GAME, lab.seed, settings) as run,
        progress("gridworld episodes", len(calls) * EPISODES) as advance,
    ):
        for condition, counts in lab.pool.map(_play_condition, calls):
            railed, route, failed = np.indices(counts.shape).reshape(3, -1)
            run.add(
                "gridworld_episodes",
                regime=condition.regime,
                hypothesis=condition.hypothesis,
                rail_rate=[condition.rail_rate] * counts.size,
                railed=railed > 0,
                route=coded(route, c.ROUTES),
                failed=failed > 0,
                episodes=counts.ravel(),
            )
            advance(EPISODES)
    return run.id
