"""How often the population model's 90% credible intervals hold the truth, in planted studies of the reversal task.

Arguments: any of the designs, as PEOPLExSESSIONS. Each study plants another population. Where people have
several sessions, every second study has session effects of half the spread between people.
"""

import sys

import numpy as np
from scipy import stats
from threadpoolctl import threadpool_limits

from benchmarks.output import show
from tests.populations import REVERSAL_MODEL, fitted, planted_people, read_under

STUDIES = {"10x1": 60, "10x4": 30, "40x1": 40, "40x4": 20, "400x1": 16, "400x4": 30}
MOST_READ = 100  # of a study's people
PAIRS = np.triu_indices(3, 1)


def held(draws, truth):
    lo, hi = np.quantile(draws, [0.05, 0.95], axis=0)
    return ((lo <= truth) & (truth <= hi)).mean()


def study(people, sessions, seed):
    rng = np.random.default_rng([people, sessions, seed])
    mean, sd = (
        rng.uniform([0.4, -0.7, -0.7], [1, 0.7, 0.7]),
        rng.uniform([0.15, 0.3, 0.3], [0.4, 1, 1]),
    )
    covariance = stats.wishart(6, np.eye(3)).rvs(random_state=rng)
    correlation = covariance / np.sqrt(np.outer(*[np.diag(covariance)] * 2))
    truth = rng.multivariate_normal(mean, correlation * np.outer(sd, sd), people)
    session_sd = sd / 2 if sessions > 1 and seed % 2 else 0
    records = planted_people(truth, sessions, session_sd, rng)

    population = fitted(REVERSAL_MODEL, records, seed)
    return {
        "people's traits": held(
            read_under(REVERSAL_MODEL, population, records[:MOST_READ]), truth[:MOST_READ]
        ),
        "means": held(population.mean, mean),
        "spreads": held(population.player_sd, sd),
        "correlations": held(population.correlations, correlation[PAIRS]),
    }


if __name__ == "__main__":
    threadpool_limits(1)
    for design in sys.argv[1:] or STUDIES:
        found = [study(*map(int, design.split("x")), seed) for seed in range(STUDIES[design])]
        means = {name: np.mean([one[name] for one in found]) for name in found[0]}
        show([{"design": design, "studies": len(found)} | means])
        sys.stdout.flush()
