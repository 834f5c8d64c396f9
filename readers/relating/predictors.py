"""Checking the variables of an analysis, and turning them into the columns of a regression."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from infra.errors import PlaytellError
from readers.variables.table import Variable

MOST_GROUPS = 12
_LEAST_IN_A_GROUP = 3
_LEAST_KNOWN_SHARE = 0.5
_LEAST_SPARE_PEOPLE = 8  # beyond the number of a regression's columns
_LEAST_UNEXPLAINED = 1e-3  # the share of a column's variance that the other columns must leave


def check_known(variable: Variable, players: Sequence[str]) -> None:
    """Refuse a variable that is constant among these people, or that most of them lack."""
    values = [variable.texts[player] for player in players if player in variable.texts]
    if len(values) < _LEAST_KNOWN_SHARE * len(players):
        raise PlaytellError(
            f"{variable.name} is mostly missing: only {len(values):,} of these {len(players):,} people have it.\n"
            f"To use only those, give --where '{variable.name} IS NOT NULL'."
        )
    if len(set(values)) == 1:
        raise PlaytellError(
            f"{variable.name} is constant: it is {values[0][:60]!r} for all these people."
        )


def groups_of(variable: Variable, players: Sequence[str]) -> Counter[str]:
    """The size of each group. A variable with too many values is refused."""
    sizes = Counter(variable.texts[player] for player in players if player in variable.texts)
    if len(sizes) > MOST_GROUPS:
        kind = "numbers" if variable.numbers else f"text, such as {max(sizes)[:40]!r}"
        raise PlaytellError(
            f"{variable.name} holds {kind}, with {len(sizes):,} different values. "
            f"As groups, it may have at most {MOST_GROUPS}."
        )
    return sizes


class Predictor(NamedTuple):
    """One column of a regression: a variable of numbers, or membership of one of a variable's groups."""

    variable: str
    category: str | None
    baseline: str | None  # the group that `category` is compared with
    values: np.ndarray
    is_compared: np.ndarray  # marks the people of those two groups, or everyone


def _predictors_of(variable: Variable, players: Sequence[str]) -> list[Predictor]:
    """The baseline is the group that is largest in the whole table, so that leaving people out seldom moves it."""
    check_known(variable, players)
    if variable.numbers:
        values = np.array([variable.numbers[player] for player in players])
        return [Predictor(variable.name, None, None, values, np.full(len(players), True))]
    sizes = groups_of(variable, players)
    in_all = Counter(variable.texts.values())
    baseline, *others = sorted(sizes, key=lambda group: (-in_all[group], group))
    smallest, size = sizes.most_common()[-1]
    if size < _LEAST_IN_A_GROUP:
        raise PlaytellError(
            f"{variable.name} is {smallest[:60]!r} for only {size} of these people, and a group "
            f"needs {_LEAST_IN_A_GROUP}. Leave them out with --where."
        )
    groups = np.array([variable.texts[player] for player in players])
    return [
        Predictor(
            variable.name, one, baseline, 1.0 * (groups == one), np.isin(groups, [baseline, one])
        )
        for one in sorted(others)
    ]


def residuals(values: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """What a least-squares fit on the columns and a constant leaves of the values."""
    design = np.column_stack([np.ones(len(values)), columns])
    return values - design @ np.linalg.lstsq(design, values)[0]


class RegressionDesign:
    """The predictors for one variable and some covariates, among the people who have all of them.

    Attributes:
        tested: The variable's own predictors.
        standardised: People × predictors. The variable's come first.
    """

    def __init__(
        self, variable: Variable, covariates: Sequence[Variable], players: Sequence[str]
    ) -> None:
        needed = [variable, *covariates]
        for one in needed:
            check_known(one, players)
        self.players = [player for player in players if all(player in one.texts for one in needed)]
        self._refuse_too_few(variable, len(needed))
        self.tested = _predictors_of(variable, self.players)
        adjusting = [column for one in covariates for column in _predictors_of(one, self.players)]
        columns = np.column_stack([one.values for one in (*self.tested, *adjusting)])
        self._refuse_too_few(variable, columns.shape[1])
        self.standardised = (columns - columns.mean(axis=0)) / columns.std(axis=0)
        for place in range(len(self.tested)):
            others = np.delete(self.standardised, place, axis=1)
            if residuals(self.standardised[:, place], others).var() < _LEAST_UNEXPLAINED:
                raise PlaytellError(
                    f"{variable.name} follows wholly from --adjust, so nothing of it is left to test."
                )

    def _refuse_too_few(self, variable: Variable, columns: int) -> None:
        if len(self.players) < columns + _LEAST_SPARE_PEOPLE:
            raise PlaytellError(
                f"Only {len(self.players):,} people have both play and {variable.name}, "
                f"and this needs {columns + _LEAST_SPARE_PEOPLE}."
            )

    def adjusted(self, place: int) -> np.ndarray:
        """A tested predictor among the people whom it compares, less what the covariates explain of it."""
        rows = self.standardised[self.tested[place].is_compared]
        return residuals(rows[:, place], rows[:, len(self.tested) :])
