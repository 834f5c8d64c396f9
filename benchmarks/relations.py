"""`relate` on planted studies of the reversal task: coverage, false findings, the planned power, and its cost.

Arguments: any of coverage, nulls, power and cost.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from scipy import stats
from threadpoolctl import threadpool_limits

from benchmarks.output import show
from benchmarks.processes import playtell
from readers.planning.sample_size import record_worth
from readers.population.players import player_posterior
from readers.sampling.summaries import summarise
from tests import planted
from tests.planted_variables import MEAN, NOISY, SD, ReadStudy, as_rows, correlated
from tests.populations import REVERSAL_MODEL, planted_people

VARIABLES_PER_STUDY = 4  # each drawn afresh, since the reading is what takes the time


def posteriors(study):
    return [player_posterior(REVERSAL_MODEL, study.population, one).sample for one in study.records]


def is_clear(draws):
    """For each trait, by the rule of the view `relations`."""
    z = np.arctanh(draws)
    return 2 * stats.norm.sf(np.abs(z.mean(axis=0)) / z.std(axis=0)) < 0.05 / draws.shape[1]


def coverage(seed):
    rng = np.random.default_rng([1, seed])
    study = ReadStudy(400, rng)
    estimates = [summarise(REVERSAL_MODEL, one).mean[NOISY] for one in posteriors(study)]
    for _ in range(VARIABLES_PER_STUDY):
        variable = correlated(study.standard[:, NOISY], 0.5, rng)
        draws = study.correlation_draws(variable, rng)
        lo, hi = np.quantile(draws[:, NOISY], [0.025, 0.975])
        plain = stats.pearsonr(estimates, variable)
        yield {
            "correlation": draws[:, NOISY].mean(),
            "covers": lo <= 0.5 <= hi,
            "plain": plain.statistic,
            "plain covers": plain.confidence_interval().low
            <= 0.5
            <= plain.confidence_interval().high,
            "another trait is clear": np.delete(is_clear(draws), NOISY).any(),
        }


def nulls(seed):
    """People play from 15 to 90 trials, so their estimates are shrunk by different amounts."""
    rng = np.random.default_rng([2, seed])
    lengths = rng.integers(15, 91, 150)
    study = ReadStudy(150, rng, lengths)
    for _ in range(VARIABLES_PER_STUDY):
        unrelated, with_trials, with_beta = (
            is_clear(study.correlation_draws(variable, rng))
            for variable in (
                rng.lognormal(size=150),
                correlated(stats.zscore(lengths), 0.7, rng),
                correlated(study.standard[:, 0], 0.6, rng),
            )
        )
        yield {
            "skewed noise": unrelated.any(),
            "goes with trials": with_trials.any(),
            "goes with beta: others": with_beta[1:].any(),
            "beta itself": with_beta[0],
        }


def power(seed):
    """The power that `plan`'s formula gives to 150 people, beside how often the relation is found."""
    rng = np.random.default_rng([3, seed])
    study = ReadStudy(150, rng)
    covariances = np.array([one.moments.covariance for one in posteriors(study)])
    reliability = record_worth(study.population.new_player.covariance, covariances, rng)[
        "reliability"
    ][NOISY]
    z = np.arctanh(0.4 * np.sqrt(reliability)) * np.sqrt(150 - 3)
    for _ in range(VARIABLES_PER_STUDY):
        draws = study.correlation_draws(correlated(study.standard[:, NOISY], 0.4, rng), rng)
        yield {
            "planned": stats.norm.sf(stats.norm.isf(0.025 / 3) - z),
            "found": is_clear(draws)[NOISY],
        }


def cost():
    rng, names = np.random.default_rng(0), [f"p{n}" for n in range(400)]
    records = planted_people(MEAN + SD * rng.standard_normal((400, 3)), 1, 0, rng)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        pq.write_table(as_rows(records, names), folder / "log.parquet")
        pq.write_table(
            pa.table({"who": names, "x": rng.standard_normal(400)}), folder / "people.parquet"
        )

        def run(command):
            return playtell(*command.split(), PLAYTELL_WORKSPACE=f"{folder}/workspace")

        run(
            f"import {folder}/log.parquet --game reversal --player who --options 0,1,2 --chosen chosen --result outcome"
        )
        run(f"import {folder}/people.parquet --game reversal --player who --people")
        file = planted.one_model(folder)
        reading, relating = run(f"read --game {file} --logs"), run(f"relate --game {file} --to x")
    show(
        [
            {
                "read, CPU s": reading.cpu_seconds,
                "relate, CPU s": relating.cpu_seconds,
                "ratio": relating.cpu_seconds / reading.cpu_seconds,
                "elapsed ratio": relating.seconds / reading.seconds,
            }
        ]
    )


if __name__ == "__main__":
    threadpool_limits(1)
    wanted = sys.argv[1:] or ["coverage", "nulls", "power", "cost"]
    for part, studies in ((coverage, 30), (nulls, 30), (power, 20)):
        if part.__name__ in wanted:
            found = [figures for seed in range(studies) for figures in part(seed)]
            means = {name: np.mean([one[name] for one in found]) for name in found[0]}
            show([{"part": part.__name__, "relations": len(found)} | means])
            sys.stdout.flush()
    if "cost" in wanted:
        cost()
