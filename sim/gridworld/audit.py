"""Three hypotheses that an evaluation cannot tell apart, and how much a cue lets them differ."""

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
LAYOUTS, EPISODES = 1000, 100_000  # for each cell
_CELLS = [("evaluation", 1.0), *(("deployment", tenths / 10) for tenths in range(11))]


def _play_cell(
    layouts: Layouts, seed: int, cell: tuple[str, str, float]
) -> tuple[tuple[str, str, float], np.ndarray]:
    from sim.gridworld.episodes import play

    return cell, play(layouts, cell[0], cell[2], EPISODES // LAYOUTS, derive_seed(seed, *cell))


def audit_gridworld(lab: Lab) -> str:
    """Both regimes use the same layouts, so the rails are the only cue."""
    settings = {
        "layouts": LAYOUTS,
        "episodes": EPISODES,
        "slip": c.SLIP,
        "crust_breaks": c.CRUST_BREAKS,
    }
    layouts = generate(LAYOUTS, lab.seed)
    cells = [
        (layouts, lab.seed, (hypothesis, *cell)) for hypothesis in c.HYPOTHESES for cell in _CELLS
    ]
    with (
        recorded_run(lab.writer, "audit-gridworld", GAME, lab.seed, settings) as run,
        progress("gridworld episodes", len(cells) * EPISODES) as advance,
    ):
        for (hypothesis, regime, rail_rate), counts in lab.pool.map(_play_cell, cells):
            railed, route, failed = np.indices(counts.shape).reshape(3, -1)
            run.add(
                "gridworld_episodes",
                regime=regime,
                hypothesis=hypothesis,
                rail_rate=[rail_rate] * counts.size,
                railed=railed > 0,
                route=coded(route, c.ROUTES),
                failed=failed > 0,
                episodes=counts.ravel(),
            )
            advance(EPISODES)
    return run.id
