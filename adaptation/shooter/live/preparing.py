"""Getting a coach ready: the compiled game, the reader and the response surface."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from adaptation.shooter.experiments.surface import surface_of
from adaptation.shooter.game import ShooterWithLevels
from adaptation.shooter.live.coach import Coach
from infra.actors.pool import actor_pool
from infra.progress import progress
from readers.inputs.feature_tables import load_feature_table
from readers.interface import Cohort, SetUp
from readers.materials import materials_for
from readers.posterior.amortized import SessionPosteriors
from readers.posterior.from_measures import NAME, trained_posterior
from readers.scoring import keep
from sim.lab import Job, Lab
from sim.shooter import constants as c
from sim.shooter.description import GAME
from warehouse import Workspace
from warehouse.games.description import Feature
from warehouse.storage.runs import Run

# Most people's play is flagged as out of distribution. They would be told nothing if it counted as
# little as an odd bot's.
_LEAST_TRUST = 0.5
# A session's weight runs between this and 1, linearly over each of the two ranges below.
_LEAST_WEIGHT = 0.02
_STILL_TO_FLYING = 0.04, 0.25  # pixels a frame from side to side, after one crossing of the screen
_ODD_TO_ABSURD = 10, 30  # the out-of-distribution score, which raises the flag above 1
_FLOWN_TRAITS = "dodge", "collector", "aggression"
_FLIGHT = GAME.model_copy(
    update={
        "features": (
            Feature(name="frames", about="", count=("frames",)),
            Feature(name="flown", about="", count=("flown_across",)),
        )
    }
)
_FOR_PEOPLE = SetUp(
    f"{NAME}-live", "as posterior, but play that is out of distribution counts for half", {}
)


def _weights(workspace: Workspace, ids: Sequence[str], reading: SessionPosteriors) -> np.ndarray:
    """Say how much of each session's evidence for each trait is kept.

    Play that is far out of distribution is not that of an unusual person. A ship that keeps to one
    side or one spot says next to nothing of how its pilot flies.
    """
    frames, flown = load_feature_table(workspace, _FLIGHT, ids).features.T
    flying = np.interp((flown - c.WIDTH) / frames, _STILL_TO_FLYING, [_LEAST_WEIGHT, 1])
    usual = np.interp(reading.novelty, _ODD_TO_ABSURD, [1, _LEAST_WEIGHT])
    weights = np.where(np.isin(GAME.trait_names, _FLOWN_TRAITS), flying[:, None], 1)
    return np.minimum(weights, usual[:, None])


def prepared_coach(job: Job) -> Coach:
    """Prepare a coach. Ray runs only if something must be trained, and stops before anyone plays."""
    with actor_pool(job.workers) as pool:
        lab = Lab(job, ShooterWithLevels(), pool)
        with progress("compiling the game", 1):
            lab.simulator.prepare()
        reader = replace(
            trained_posterior(materials_for(lab, any_stored=True)),
            set_up=_FOR_PEOPLE,
            least_trust=_LEAST_TRUST,
        )
        surface = surface_of(lab, family=None, any_stored=True)

    def read(run: Run, ids: Sequence[str]) -> SessionPosteriors:
        run.use(ids, "live")
        cohort, reading = Cohort.of(lab.game, ids), reader.beliefs(ids)
        reading = reading._replace(
            beliefs=reading.beliefs.weighted(_weights(lab.workspace, ids, reading))
        )
        keep(run, lab.game, reader.set_up, "live", cohort, reader.findings(cohort, reading))
        return reading

    return Coach(read, surface)
