"""Each player's random intercepts and slopes, as the columns of the stored tables."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from scipy.special import ndtri

from readers.choices.contrasts import (
    ContrastEstimates,
    PlayerContrasts,
    option_block_estimates,
    option_contrasts,
    rivals_curvature,
    slope_contrasts,
)
from readers.choices.covariates import Covariate
from readers.choices.effect_blocks import OptionPairs
from readers.choices.model import MixedLogit
from readers.choices.offers import Offers
from readers.choices.random_effects import RandomEffect
from readers.choices.rates import StandardisedRates
from readers.choices.variational import VariationalPosterior

_Z_90 = ndtri(0.95)  # half the width of a 90% credible interval, in posterior standard deviations
_LEAST_RELIABILITY = 1e-9  # in place of a zero divisor, for a player whose choices say nothing
_LEAST_SWITCHES = 10  # with fewer, a habit of repeating cannot be told from a strong liking
_SOURCES = {"attr": "attribute", "state": "state", "previous": "previous choice"}

Columns = dict[str, Any]  # a single value stands for every row


class TableRows(NamedTuple):
    table: str
    columns: Columns


def _split_halves(posterior: VariationalPosterior, pairs: OptionPairs) -> Columns:
    """The counts for split-half reliability: each pair's 1st, 3rd, 5th ... offers, and its others."""
    offers = posterior.offers
    expected = offers.probabilities(posterior.typical_utility())
    order = np.argsort(pairs.of_row, kind="stable")
    pair_in_order = pairs.of_row[order]
    earlier_offers = np.arange(len(order)) - np.searchsorted(pair_in_order, pair_in_order)
    is_odd = np.empty(len(order), bool)
    is_odd[order] = earlier_offers % 2 == 0
    columns = {}
    for name, in_half in (("odd", is_odd), ("even", ~is_odd)):
        columns[f"{name}_offered"] = pairs.total(in_half).astype(int)
        columns[f"{name}_taken"] = pairs.total(in_half & offers.taken).astype(int)
        columns[f"{name}_expected"] = pairs.total(np.where(in_half, expected, 0.0))
    return columns


def _switches(offers: Offers) -> np.ndarray:
    """How often each player was offered their previous choice, and took another option."""
    return np.bincount(offers.player, offers.rows["previous"].to_numpy() & ~offers.taken)


def _only_rows(columns: Columns, rows: np.ndarray) -> Columns:
    return {
        name: values.take(rows) if isinstance(values, np.ndarray | pa.Array) else values
        for name, values in columns.items()
    }


class ResultTables:
    """Makes the rows of `tendency_fits`, `response_fits` and `personal_evidence` under one fitted model.

    Args:
        options: The `kind` and `option` of each option's code.
    """

    def __init__(self, model: MixedLogit, options: pa.Table) -> None:
        self._model = model
        self._options = options
        self._option_contrasts = option_contrasts(model)
        self._slopes = slope_contrasts(model)
        self._rates = StandardisedRates(model, self._option_contrasts)

    def of(self, posterior: VariationalPosterior) -> Iterator[TableRows]:
        players = PlayerContrasts(posterior.joint)
        yield from self._of_intercepts(posterior, players)
        for place, effect in enumerate(self._model.parameters.effects):
            if effect.covariate is None or effect.extreme is not None:
                continue
            if effect.covariate.role != "previous" or self._model.can_repeat:
                yield from self._of_slope(posterior.offers, players, place, effect.covariate)

    def _unshrunk(self, estimates: ContrastEstimates) -> Columns:
        """The columns of `personal_evidence`: what each player's own choices show, with the prior divided out."""
        reliability = 1 - estimates.uncorrelated_variance / estimates.between_players
        reliability = reliability.clip(_LEAST_RELIABILITY)
        has_session_effects = self._model.parameters.joint.has_session_effects
        return {
            "basis": "adjusted",
            "value": estimates.uncorrelated_deviation / reliability,
            "error": estimates.uncorrelated_variance / reliability,  # the sampling variance
            "weight": reliability / estimates.between_players,  # 1 over the total variance
            "mood": estimates.between_sessions if has_session_effects else None,
        }

    def _of_intercepts(
        self, posterior: VariationalPosterior, players: PlayerContrasts
    ) -> Iterator[TableRows]:
        """A row for each player and each option that they were offered."""
        offers = posterior.offers
        pairs = OptionPairs.of(offers.player, offers.option)
        estimates = players.estimates(pairs.owner, self._option_contrasts, pairs.option)
        if posterior.by_option:
            estimates = estimates.plus(option_block_estimates(posterior.by_option, pairs.option))
        keys = {
            "player_id": offers.player_ids.take(pairs.owner),
            "kind": self._options["kind"].take(pairs.option),
            "option": self._options["option"].take(pairs.option),
        }

        intercept = estimates.deviation - rivals_curvature(self._model, posterior, pairs)
        margin = _Z_90 * np.sqrt(estimates.variance)
        rates = {
            "adjusted": self._rates.rate(pairs.option, intercept),
            "lo": self._rates.rate(pairs.option, intercept - margin),
            "hi": self._rates.rate(pairs.option, intercept + margin),
            "typical": self._rates.rate(pairs.option, np.zeros_like(intercept)),
        }
        yield TableRows("tendency_fits", keys | rates | _split_halves(posterior, pairs))

        session_pairs = OptionPairs.of(offers.session, offers.option)
        counts = {
            "offered": np.bincount(pairs.of_row),
            "sessions": np.bincount(pairs.of_row[session_pairs.first_row]),
        }
        yield TableRows("personal_evidence", keys | counts | self._unshrunk(estimates))

    def _slope_names(self, covariate: Covariate, effect: RandomEffect) -> Columns:
        source = _SOURCES[covariate.role]
        response = covariate.name or source
        if effect.level is not None:
            response += f" = {effect.level}"
        names: Columns = {"source": source, "response": response, "kind": None, "option": None}
        if effect.option is not None:
            names["kind"] = self._options["kind"][effect.option].as_py()
            names["option"] = self._options["option"][effect.option].as_py()
        return names

    def _of_slope(
        self, offers: Offers, players: PlayerContrasts, place: int, covariate: Covariate
    ) -> Iterator[TableRows]:
        """A row for each player who met the effect at that place in the joint block."""
        effect = self._model.parameters.effects[place]
        rows = offers.starts  # an effect on all options is met once in each decision
        if effect.option is not None:
            rows = np.flatnonzero(offers.option == effect.option)
        offered = np.bincount(offers.player[rows])
        player = np.flatnonzero(offered)
        estimates = players.estimates(player, self._slopes.contrasts, np.full(len(player), place))
        keys = self._slope_names(covariate, effect)
        keys |= {"player_id": offers.player_ids.take(player), "offered": offered[player]}

        typical = self._slopes.typical[place]
        slope = typical + estimates.deviation
        margin = _Z_90 * np.sqrt(estimates.variance)
        in_own_units = {
            "estimate": slope / effect.unit,
            "lo": (slope - margin) / effect.unit,
            "hi": (slope + margin) / effect.unit,
            "typical": np.full(len(player), typical) / effect.unit,
        }
        yield TableRows("response_fits", keys | in_own_units)

        first_in_session = rows[np.diff(offers.session[rows], prepend=-1) > 0]
        sessions = np.bincount(offers.player[first_in_session])
        evidence = keys | self._unshrunk(estimates) | {"sessions": sessions[player]}
        if covariate.role == "previous":
            switches_enough = _switches(offers)[player] >= _LEAST_SWITCHES
            evidence = _only_rows(evidence, np.flatnonzero(switches_enough))
        yield TableRows("personal_evidence", evidence)
