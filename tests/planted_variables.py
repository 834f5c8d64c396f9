"""People whose traits go with a variable, or differ by condition, and experiments whose players come and go."""

import numpy as np
import pyarrow as pa
from scipy.special import expit

from readers.population.fitting import contribution_of, fit_to_records
from readers.population.regression import margin_for, slope_draws
from readers.relating.predictors import RegressionDesign
from readers.relating.relations import TraitSource, relation_draws
from readers.variables.table import Variable
from tests.populations import REVERSAL_MODEL, planted_people

MEAN, SD = np.array([0.6, 0.2, -0.3]), np.array([0.25, 0.7, 0.7])
NOISY = 1  # eta_p, which 90 trials read with a reliability of about a half
DAY = 86400
NEW_YEAR = 1_767_225_600


def correlated(standard, correlation, rng):
    return correlation * standard + np.sqrt(1 - correlation**2) * rng.standard_normal(len(standard))


def as_rows(records, names):
    """A log of the reversal task."""
    return pa.Table.from_pylist(
        [
            {"who": name, "chosen": decision.chosen, **decision.result}
            for name, record in zip(names, records, strict=True)
            for session in record.sessions
            for decision in session
        ]
    )


class ReadStudy:
    """A study of the reversal task that is fitted in memory, so that many variables can be related to it cheaply."""

    def __init__(self, people, rng, lengths=None):
        self.standard = rng.standard_normal((people, 3))
        self.records = planted_people(MEAN + SD * self.standard, 1, 0, rng)
        if lengths is not None:
            self.records = [
                one._replace(sessions=[one.sessions[0][:length]])
                for one, length in zip(self.records, lengths, strict=True)
            ]
        self.population = fit_to_records(REVERSAL_MODEL, self.records, 0).population
        margin = margin_for(self.population)
        self.sites = [
            contribution_of(REVERSAL_MODEL, self.population, margin, one) for one in self.records
        ]

    def correlation_draws(self, values, rng):
        """Draws × traits."""
        numbers = {str(place): value for place, value in enumerate(values) if self.sites[place]}
        variable = Variable("x", {name: str(value) for name, value in numbers.items()}, numbers, "")

        def slopes(players, predictors, rng):
            return slope_draws(
                [self.sites[int(one)] for one in players], self.population, predictors, rng
            )

        source = TraitSource("", list(REVERSAL_MODEL.priors), list(numbers), slopes, None, {})
        design = RegressionDesign(variable, [], source.players)
        return np.column_stack([one["correlation"] for one in relation_draws(source, design, rng)])


def staggered_experiment(rng, players, gain=0.0, days=30):
    """Players join on any day, and quit at a constant rate. The second arm opens late, and `gain` lowers its rate."""
    arm = rng.random(players) < 0.5
    joined = np.where(arm, rng.integers(days // 2, days, players), rng.integers(0, days, players))
    stayed = np.minimum(rng.geometric(0.15 - gain * arm), days - joined)
    player = np.repeat(np.arange(players), stayed)
    day = joined[player] + np.concatenate(list(map(np.arange, stayed)))
    log = {
        "who": player.astype(str),
        "at": NEW_YEAR + DAY * day + rng.integers(DAY, size=len(day)),
        "level": rng.integers(5, size=len(day)),
        "won": rng.random(len(day)) < 0.6,
    }
    people = {"who": np.arange(players).astype(str), "arm": np.where(arm, "new", "control")}
    return pa.table(log), pa.table(people)


def growing_older(rng, players, change=0.0, newcomers=True):
    """Each takes an offer more often as their tenure grows. A patch on day 20 adds `change` to the log odds.

    With `newcomers`, most join after the patch and stay for a few days. Otherwise all are there on both sides.
    """
    joined = rng.integers(0, 20, players)
    if newcomers:
        joined = np.where(np.arange(players) < players / 3, joined // 4, joined + 20)
    stayed = np.where(joined < 20, (20 if newcomers else 40) - joined, rng.integers(2, 12, players))
    player = np.repeat(np.arange(players), stayed)
    tenure = np.concatenate(list(map(np.arange, stayed)))
    day = joined[player] + tenure
    log_odds = 0.5 * rng.standard_normal(players)[player] + 0.3 * rng.standard_normal(len(day))
    log_odds += 0.7 * np.log1p(tenure) - 1.2 + change * (day >= 20)
    rows = np.repeat(np.arange(len(day)), 6)
    return pa.table(
        {
            "who": player[rows].astype(str),
            "day": day[rows],
            "at": NEW_YEAR + DAY * day[rows] + np.arange(len(rows)) % 6,
            "tenure": tenure[rows],
            "took": rng.random(len(rows)) < expit(log_odds[rows]),
        }
    )
