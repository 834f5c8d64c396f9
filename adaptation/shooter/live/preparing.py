"""Getting a coach ready: the compiled game, the reader and the response surface."""

from collections.abc import Sequence
from dataclasses import replace

from adaptation.shooter.experiments.surface import surface_of
from adaptation.shooter.game import ShooterWithLevels
from adaptation.shooter.live.coach import Coach
from infra.actors.pool import actor_pool
from infra.progress import progress
from readers.interface import Cohort, SetUp
from readers.materials import materials_for
from readers.posterior.from_measures import NAME, trained_posterior
from readers.posterior.model import Reading
from readers.scoring import keep
from sim.lab import Job, Lab
from warehouse.storage.runs import Run

# Most people ring the alarm, and would be told nothing if their play counted as little as an odd bot's.
_LEAST_TRUST = 0.5
_FOR_PEOPLE = SetUp(
    f"{NAME}-live", "as posterior, but play that rings the alarm counts for half", {}
)


def prepared_coach(job: Job, seconds: float | None) -> Coach:
    """Ray runs only if something must be trained, and has stopped by the time that anyone plays."""
    with actor_pool(job.workers) as pool:
        lab = Lab(job, ShooterWithLevels(), pool)
        with progress("compiling the game", 1):
            lab.simulator.prepare()
        reader = replace(
            trained_posterior(materials_for(lab, any_stored=True)),
            set_up=_FOR_PEOPLE,
            least_trust=_LEAST_TRUST,
        )
        surface = surface_of(lab, any_stored=True, for_people=True)

    def read(run: Run, ids: Sequence[str]) -> Reading:
        run.use(ids, "live")
        cohort, reading = Cohort.of(lab.game, ids), reader.beliefs(ids)
        keep(run, lab.game, reader.set_up, "live", cohort, reader.findings(cohort, reading))
        return reading

    return Coach(read, surface, seconds)
