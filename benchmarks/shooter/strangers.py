"""Reading and adapting to one family of bot, by thirds of dodge. Name the families; by default, the one kept out."""

import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

from adaptation.loop import play_rounds
from adaptation.shooter.game import ShooterWithLevels
from adaptation.tuning import ReturningPlayer, tuner_of
from benchmarks.output import show
from infra.actors.pool import actor_pool
from infra.digests import digest
from readers.inputs.feature_tables import load_feature_table, load_truth
from readers.materials import materials_for
from readers.posterior.from_measures import trained_posterior
from sim.contract import Session
from sim.lab import Job, Lab

PLAYERS, ROUNDS = 900, 4


def reading(lab, reader, label, ids):
    truth, posteriors = load_truth(lab.workspace, lab.game, ids), reader.beliefs(ids)
    beliefs = posteriors.beliefs
    held = (beliefs.quantile(0.05) <= truth) & (truth <= beliefs.quantile(0.95))
    hits = load_feature_table(lab.workspace, lab.game, ids).features[
        :, lab.game.feature_names.index("hit_rate")
    ]
    rho = [spearmanr(beliefs.mean[:, k], truth[:, k])[0] for k in range(4)]
    return (
        {"level": label, "mean rho": np.mean(rho)}
        | dict(zip(lab.game.trait_names, rho, strict=True))
        | {
            "dodge by hit rate": -spearmanr(hits, truth[:, 0])[0],
            "out of distribution": np.mean(posteriors.novelty > 1),
        }
        | {
            f"{name} held": share
            for name, share in zip(lab.game.trait_names, held.mean(axis=0), strict=True)
        }
    )


def on_family(lab, reader):
    cast = []
    for i in range(PLAYERS):
        traits = lab.random_traits("thirds", i)
        traits["dodge"] = round((i % 3 + traits["dodge"]) / 3, 6)
        cast.append(
            (
                "steady",
                ReturningPlayer(
                    digest(lab.seed, lab.policy(), i), traits, round((i % 3 + 0.5) / 3, 2)
                ),
            )
        )
    with lab.run("thirds", policy=lab.policy()) as run:
        play_rounds(run, tuner_of(lab), reader, cast, ROUNDS)
    rows = lab.workspace.rows
    show(rows(
        """SELECT arm, round, any_value(in_band) FILTER (tier IS NULL) AS in_band,
                  list(round(in_band, 2) ORDER BY tier) FILTER (tier > 0)::TEXT AS by_third,
                  any_value(COLUMNS('survived|lead.*')) FILTER (tier IS NULL)
           FROM rivals WHERE run_id = ? AND round > 0 GROUP BY ALL ORDER BY arm, round""", [run.id]))  # fmt: skip
    show(rows(
        """SELECT tier, avg(pace) AS pace, avg(at_lowest) AS at_lowest, avg(at_highest) AS at_highest
           FROM pacing JOIN run_sessions USING (session_id) JOIN sessions USING (session_id)
           JOIN run_players USING (run_id, player_id) WHERE run_id = ? GROUP BY 1 ORDER BY 1""", [run.id]))  # fmt: skip
    played = (
        "SELECT session_id FROM run_sessions WHERE run_id = ? AND arm = ? AND round = ? ORDER BY 1"
    )
    show([
        reading(lab, reader, label, [row["session_id"] for row in rows(played, [run.id, arm, number])])
        for label, arm, number in (("standard", "paced", 0), ("first made", "inferred", 1), ("first paced", "paced", 1))
    ])  # fmt: skip


with tempfile.TemporaryDirectory() as scratch, actor_pool() as pool:
    job = Job(workspace=Path(scratch) / "workspace")
    trained = Lab(job, ShooterWithLevels(), pool)
    posterior = trained_posterior(materials_for(trained))
    for policy in trained.simulator.mindless_policies:
        sessions = [Session(trained.level(), policy, {}, seed) for seed in range(300)]
        flagged = posterior.beliefs(trained.play(policy, sessions)).novelty > 1
        print(f"The out-of-distribution flag is raised for {flagged.mean():.1%} of {policy}.")
    for family in sys.argv[1:] or ["stranger"]:
        print(f"## {family}", flush=True)
        on_family(
            Lab(job.model_copy(update={"policy": family}), trained.simulator, pool), posterior
        )
