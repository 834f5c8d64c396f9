"""The shooter's headline figures on players whom it was not tuned for. Give the names of parts to run only those."""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from ray import cloudpickle

from adaptation.arms import adapt
from adaptation.shooter.experiments.hiding import audit_players
from adaptation.shooter.experiments.surface import fit_surface
from adaptation.shooter.game import ShooterWithLevels
from adaptation.shooter.levels import make_levels, random_orders
from benchmarks.output import show
from flows.experiments.recovery import recover
from infra.actors.pool import actor_pool
from readers.choosing import build_reader
from readers.features.reader import FeatureReader
from readers.interface import Cohort, SetUp
from readers.materials import materials_for
from readers.scoring import keep, keep_refits, read_into
from sim.admission import standing_admission
from sim.lab import Job, Lab
from tests.support import copied
from tests.trials.readings import profile_coverage

CONDITIONS = [
    (family, session_sd) for family in ("heuristic", "utility") for session_sd in (0.0, 0.1, 0.15)
]


class WithSessionEffects(ShooterWithLevels):
    """Named players are of one family, with a normal session effect on each trait. Training is as usual."""

    def __init__(self, family, session_sd):
        super().__init__()
        self.family, self.session_sd = family, session_sd

    def _with_effects(self, session):
        noise = np.random.default_rng(session.seed).normal(0, self.session_sd, len(session.traits))
        traits = {
            name: float(np.clip(v + by, 0, 1))
            for (name, v), by in zip(session.traits.items(), noise, strict=True)
        }
        return replace(
            session, traits=traits, policy=session.policy.replace("heuristic", self.family)
        )

    def play(self, sessions, ids):
        return super().play(
            [self._with_effects(one) if one.player_id else one for one in sessions], ids
        )


def _under_each_condition(lab, experiment, sql):
    for family, session_sd in CONDITIONS:
        with tempfile.TemporaryDirectory() as folder:
            copy = copied(lab.workspace, Path(folder) / "workspace")
            experiment(
                Lab(Job(workspace=copy.path), WithSessionEffects(family, session_sd), lab.pool)
            )
            yield {"family": family, "session_sd": session_sd} | dict(
                row.values() for row in copy.rows(sql)
            )


def adaptation(lab):
    sql = "SELECT 'in band at ' || tier, in_band FROM adaptation_arms WHERE arm = 'inferred' ORDER BY tier"
    sql = f"""({sql}) UNION ALL SELECT 'least survival', min(survived) FROM adaptation_arms WHERE arm = 'inferred'
              UNION ALL SELECT 'in band, ' || arm, avg(in_band) FROM adaptation_arms
              WHERE arm IN ('inferred', 'best-fixed') GROUP BY arm"""
    show(list(_under_each_condition(lab, adapt, sql)))


def audit(lab):
    sql = "SELECT 'hiding ' || hidden, flagged FROM audit_power WHERE arm IN ('honest', 'hider') ORDER BY hidden"
    show(list(_under_each_condition(lab, audit_players, sql)))


def bell_shaped(lab):
    """Traits are normal with a standard deviation of 0.15, and the readers are trained as usual."""
    rng = np.random.default_rng(0)
    sessions = [
        replace(
            one, traits={name: float(np.clip(rng.normal(0.5, 0.15), 0, 1)) for name in one.traits}
        )
        for one in lab.random_players("bell", 2000)
    ]
    with lab.run("bell") as run:
        for name in ("posterior", "linreg"):
            read_into(
                run,
                lab.game,
                build_reader(name, materials_for(lab)),
                name,
                lab.play("bell", sessions),
            )
    show(
        lab.workspace.rows(
            "SELECT reader, rho, mae, coverage FROM recovery_macro WHERE run_id = ?", [run.id]
        )
    )


def training_sample(lab):
    """`linreg` on unseen levels after each of ten training sets: its scatter, beside what one set's halves say."""
    levels = make_levels(lab, "levels", random_orders(lab, "held-out", 100))
    tested = [
        replace(one, level=levels[i // 10])
        for i, one in enumerate(lab.random_players("test", 1000))
    ]
    cohort = Cohort.of(lab.game, lab.play("test", tested))
    with lab.run("training-sets") as run:
        for i in range(10):
            reader = FeatureReader(
                lab.workspace, lab.game, SetUp("linreg", "", {}), lab.play_random(f"set {i}", 210)
            )
            split = str(i)
            run.use(cohort.session_ids, split)
            keep(run, lab.game, reader.set_up, split, cohort, reader.read(cohort))
            keep_refits(run, lab.workspace, reader, split, cohort)
    show(lab.workspace.rows(
        """SELECT min(rho) AS least, max(rho) AS most, 1.96 * stddev(rho) AS actual,
                  avg(rho_hi - rho_lo) / 2 AS printed,
                  count(*) FILTER (mean BETWEEN rho_lo AND rho_hi) AS hold_the_mean
           FROM (SELECT *, avg(rho) OVER () AS mean FROM recovery_macro WHERE run_id = ?)""",
        [run.id],
    ))  # fmt: skip


def profiles(lab):
    show([
        {"family": family, "sessions": count} | coverage
        for family in lab.game.policies
        for count, coverage in profile_coverage(lab, 500, (1, 5, 20, 50), family)
    ])  # fmt: skip


def seeds(lab):
    """Coverage on the standard test set, and on ten times as many players."""
    rows = []
    for seed in range(3):
        seeded = Lab(Job(workspace=lab.workspace.path, seed=seed), lab.simulator, lab.pool)
        for test in (1000, 10_000):
            found = lab.workspace.rows(
                "SELECT trait, coverage FROM recovery WHERE run_id = ? ORDER BY 1",
                [recover(seeded, ["posterior"], test=test)],
            )
            rows.append({"seed": seed, "players": test} | dict(row.values() for row in found))
    show(rows)


if __name__ == "__main__":
    cloudpickle.register_pickle_by_value(sys.modules[__name__])
    with tempfile.TemporaryDirectory() as scratch, actor_pool() as pool:
        trained = Lab(Job(workspace=Path(scratch) / "workspace"), ShooterWithLevels(), pool)
        standing_admission(trained)
        fit_surface(trained)
        build_reader("posterior", materials_for(trained))
        for part in (adaptation, audit, bell_shaped, training_sample, profiles, seeds):
            if part.__name__ in (sys.argv[1:] or [part.__name__]):
                print(f"## {part.__name__}", flush=True)
                part(trained)
                sys.stdout.flush()
