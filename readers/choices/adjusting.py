"""The change in a measure between two sides with its context held fixed, by analysis of covariance.

The measure is regressed on the side and on linear splines of the context, by least squares in which each player has the
same weight on each side. With no context, the side's coefficient would be the raw change. Its standard error comes from
a jackknife over players, and so includes the uncertainty of the context's effects.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from readers.choices.context import ContextColumn, MeasureRows
from readers.extremes import UsualRange

_LEAST_PLAYERS = 5  # on each side, as in the view `comparisons`
_JACKKNIFE_GROUPS = 100
# Each curve bends at these quantiles, which are denser at the start, where practice tells most.
# A small study gets only the first few.
_KNOTS = (0.35, 0.1, 0.65, 0.03, 0.88)
_PLAYERS_PER_KNOT = 10
_MOST_LEVELS = 12  # of a column of text. The rarer ones share an effect.
_RIDGE = 1e-9  # Some columns repeat others.
# A column that explains more than this share of which side a row is on cannot be told apart from the side.
_INSEPARABLE = 0.98
# Where everyone joined at about the same time, tenure that is derived from the log is only the date again.
_INSEPARABLE_IF_DERIVED = 0.75


def _spline(values: np.ndarray, knots: Sequence[float]) -> list[np.ndarray]:
    is_known = ~np.isnan(values)
    if not is_known.any():
        return []
    usual = UsualRange.of(values[is_known])
    known = values[is_known].clip(usual.low, usual.high)
    filled = np.where(is_known, values.clip(usual.low, usual.high), np.median(known))
    bends = np.unique(np.quantile(known, [0, *knots], method="lower"))
    return [*(np.maximum(filled - bend, 0) for bend in bends), 1.0 * is_known]


def _basis(values: pa.ChunkedArray, knots: Sequence[float]) -> np.ndarray:
    """Rows × the standardised columns that stand for these values. There are none if they never vary."""
    if pa.types.is_string(values.type):
        codes = pc.fill_null(values, "").combine_chunks().dictionary_encode().indices.to_numpy()
        commonest = np.argsort(-np.bincount(codes), kind="stable")[:_MOST_LEVELS]
        columns = [1.0 * (codes == code) for code in commonest]
    else:
        columns = _spline(values.cast(pa.float64()).to_numpy(), knots)
    varying = [(one - one.mean()) / one.std() for one in columns if np.ptp(one) > _RIDGE]
    return np.reshape(varying, (len(varying), len(values))).T


def _solve(products: np.ndarray, columns: int) -> np.ndarray:
    """Least-squares coefficients, from the cross-products of that many columns and the responses that follow them."""
    ridge = _RIDGE * products[..., :1, :1] * np.eye(columns)
    return np.linalg.solve(
        products[..., :columns, :columns] + ridge, products[..., :columns, columns:]
    )


def _is_inseparable(column: ContextColumn, basis: np.ndarray, is_after: np.ndarray) -> bool:
    rows = np.column_stack([np.ones(len(basis)), basis, is_after])
    fitted = rows[:, :-1] @ _solve(rows.T @ rows, rows.shape[1] - 1)
    return fitted.var() / is_after.var() > (
        _INSEPARABLE_IF_DERIVED if column.is_derived else _INSEPARABLE
    )


def _compared_rows(player: np.ndarray, is_before: np.ndarray, is_after: np.ndarray) -> np.ndarray:
    """The rows of the players whom `comparisons` uses: those on both sides if there are enough, or else the rest."""
    before, after = (np.bincount(player, side) > 0 for side in (is_before, is_after))
    is_on_both = before & after
    is_paired = is_on_both.sum() >= max(_LEAST_PLAYERS, min(before.sum(), after.sum()) / 2)
    is_used = is_on_both if is_paired else ~is_on_both
    return np.flatnonzero((is_before | is_after) & is_used[player])


def _jackknife(
    player: np.ndarray, is_after: np.ndarray, context: np.ndarray, responses: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The side's coefficient for each response, and its standard error. Players are numbered from 0."""
    cell = 2 * player + is_after
    rows = np.column_stack([np.ones(len(player)), is_after, context, responses])
    rows /= np.sqrt(np.bincount(cell)[cell])[:, None]
    groups = min(player.max() + 1, _JACKKNIFE_GROUPS)
    by_group = np.array(
        [own.T @ own for own in (rows[player % groups == one] for one in range(groups))]
    )
    total, columns = by_group.sum(axis=0), rows.shape[1] - responses.shape[1]
    without_each = _solve(total - by_group, columns)[:, 1]
    return _solve(total, columns)[1], np.sqrt((groups - 1) * without_each.var(axis=0))


def _adjustment(measure: MeasureRows, rows: np.ndarray, is_after: np.ndarray) -> dict[str, Any]:
    _, player = np.unique(measure.player[rows], return_inverse=True)
    fewest = min(len(np.unique(player[is_after == side])) for side in (False, True))
    if fewest < _LEAST_PLAYERS:
        return {}
    knots, bases, covariates, inseparable = _KNOTS[: fewest // _PLAYERS_PER_KNOT], [], set(), set()
    for column in measure.context:
        basis = _basis(column.values.take(rows), knots)
        if basis.size and _is_inseparable(column, basis, is_after):
            inseparable.add(column.name)
        elif basis.size:
            covariates.add(column.name)
            bases.append(basis)
    named = {"covariates": sorted(covariates), "inseparable": sorted(inseparable - covariates)}
    if not bases:
        return named if inseparable else {}
    responses = np.column_stack([measure.value[rows], measure.score[rows]])
    (change, tested), (error, tested_error) = _jackknife(
        player, is_after, np.hstack(bases), responses
    )
    return named | {
        "change": change,
        "standard_error": error,
        "t": tested / tested_error if tested_error > _RIDGE else 0.0,
        "df": min(fewest, _JACKKNIFE_GROUPS) - 1,
    }


def adjustments(measure: MeasureRows, sides: Sequence[str]) -> Iterator[dict[str, Any]]:
    """A row of `context_adjustments` for each side but the first, unless there is no context that varies."""
    side = pc.index_in(measure.side, pa.array(sides)).to_numpy()
    for number, name in enumerate(sides[1:], start=1):
        rows = _compared_rows(measure.player, side == 0, side == number)
        if found := _adjustment(measure, rows, side[rows] == number):
            yield measure.key | {"side": name} | found
