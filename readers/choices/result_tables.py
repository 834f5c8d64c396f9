"""Each player's random intercepts and slopes under the choice model, as the columns of the stored tables."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from scipy import sparse
from scipy.special import ndtri

from readers.choices.covariates import Covariate
from readers.choices.effect_blocks import OptionPairs
from readers.choices.hierarchy import EffectDistribution, EffectPosterior
from readers.choices.model import MixedLogit, VariationalPosterior
from readers.choices.random_effects import RandomEffect
from readers.choices.rates import UsualOffers

_Z90 = ndtri(0.95)
_ROWS_AT_ONCE = 10_000
_RIDGE = 1e-6  # some effects are redundant, as the intercepts of all options together are
_LEAST_SWITCHES = 10  # with fewer, a habit of repeating cannot be told from a strong liking
_SOURCES = {"attr": "attribute", "state": "state", "previous": "previous choice"}


class _Figures(NamedTuple):
    """Of one quantity for each of some players, in log odds."""

    departure: np.ndarray  # from the population's mean
    whole_variance: np.ndarray  # with the uncertainty of that mean
    # The posterior and the prior if effects were uncorrelated. A test of whether players differ in one
    # effect must not borrow from their differences in another.
    own_departure: np.ndarray
    own_variance: np.ndarray
    between_players: np.ndarray
    between_sessions: np.ndarray

    def unshrunk(self, has_session_effects: bool) -> dict[str, Any]:
        """The columns of `personal_evidence` that say what the player's own choices show."""
        known = (1 - self.own_variance / self.between_players).clip(1e-9)
        return {
            "value": self.own_departure / known,
            "error": self.own_variance / known,
            "weight": known / self.between_players,
            "mood": self.between_sessions if has_session_effects else None,
        }


class _Players:
    """The joint block's posterior, for contrasts of its effects."""

    def __init__(self, posterior: EffectPosterior, population: EffectDistribution) -> None:
        self._correlated = posterior.departures, posterior.whole_covariance
        self._uncorrelated = posterior.uncorrelated()
        self._spreads = population.between_players[0].diagonal(), population.between_sessions[0]

    def figures(self, player: np.ndarray, contrasts: np.ndarray, which: np.ndarray) -> _Figures:
        """Those of `contrasts[which]` for `player`, row by row."""
        figures = np.empty((len(_Figures._fields), len(player)))
        for start in range(0, len(player), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            a, who, found = contrasts[which[rows]], player[rows], []
            for departures, covariance in (self._correlated, self._uncorrelated):
                found.append((a * departures[who]).sum(axis=1))
                found.append(np.einsum("ni,nij,nj->n", a, covariance[who], a))
            figures[:, rows] = *found, *(a**2 @ spread for spread in self._spreads)
        return _Figures(*figures)


class ResultTables:
    """Turns readings into rows. Each figure is a contrast: an option against its rivals, a level against the rest."""

    def __init__(self, model: MixedLogit, options: pa.Table) -> None:
        self._model, self._options, pooled = model, options, model.pooled
        offers, block, utility = pooled.offers, pooled.joint, pooled.typical_utility()
        p, self._population = offers.probabilities(utility), model.populations[0]
        by_option = sparse.csr_array(
            (p, (offers.option, np.arange(len(p)))), (model.options, len(p))
        )
        menus = sparse.csr_array(
            (p, (offers.option, offers.decision)), (model.options, len(offers.starts))
        )
        spread = np.bincount(offers.option, p * (1 - p), model.options).clip(1e-9)
        self._of_options = (
            by_option @ block.values - menus @ block.expected(p)
        ).toarray() / spread[:, None]

        centred = utility - np.add.reduceat(p * utility, offers.starts)[offers.decision]
        information, score = (
            one.sum(axis=0) for one in block.evidence(p, p * centred, np.ones(len(offers.starts)))
        )
        families = [(effect.column, effect.extreme) for effect in model.effects]
        family = np.array([families.index(one) for one in families])
        self._of_effects = (
            information * (family[:, None] == family) / information.diagonal().clip(1e-9)[:, None]
        )
        # The straight lines that best describe the population, whose shared terms may also bend.
        self._typical = self._of_effects @ np.linalg.solve(
            information + _RIDGE * np.eye(len(score)), score
        )

        variance = self._of_options**2 @ self._population.between_sessions[0]
        if model.has_many_options:
            variance += model.populations[1].between_sessions[:, 0]
        self._usual = UsualOffers(offers, utility, np.sqrt(variance), self._crowding())

    def _crowding(self) -> np.ndarray:
        """What each option loses in log odds because, among many rivals whose appeal varies, some run high."""
        model, block = self._model, int(self._model.has_many_options)
        population, posterior = model.populations[block], model.pooled.posteriors[block]
        unknown = posterior.covariance.diagonal(0, 1, 2)
        if model.has_many_options:
            option = OptionPairs.of(model.pooled.offers.player, model.pooled.offers.option).option
            unknown = np.bincount(option, unknown[:, 0], model.options) / np.bincount(
                option, None, model.options
            ).clip(1)
            variance = (population.between_sessions[:, 0] + unknown) * model.loading
        else:
            variance = (population.between_sessions[0] + unknown.mean(axis=0))[: model.options]
        return (2 - 1 / model.loading) * (model.rivals @ variance) / 2

    def _of_pairs(
        self, reading: VariationalPosterior, players: _Players, pairs: OptionPairs
    ) -> tuple[_Figures, np.ndarray]:
        """Each pair's intercept against the option's rivals: as a linear contrast, and exactly."""
        model, (player, option, *_) = self._model, pairs
        figures = players.figures(player, self._of_options, option)
        if model.has_many_options:
            own, population = reading.posteriors[1], model.populations[1]
            added = own.departures, own.whole_covariance, *own.uncorrelated()
            spreads = population.between_players[option], population.between_sessions[option]
            figures = _Figures(*(np.array(figures) + [one.ravel() for one in (*added, *spreads)]))
            intercept = own.departures[:, 0] * model.loading[option]
        else:
            intercept = reading.posteriors[0].departures[player, option]
        curved, straight = (
            (
                sparse.csr_array((one, (player, option)), (player[-1] + 1, model.options))
                @ model.rivals.T
            )
            for one in (np.expm1(intercept), intercept)
        )
        bend = np.log1p(curved.tocsr()[player, option]) - straight.tocsr()[player, option]
        return figures, figures.departure - bend

    def _intercepts(
        self, reading: VariationalPosterior, players: _Players
    ) -> Iterator[tuple[str, dict[str, Any]]]:
        offers = reading.offers
        pairs = OptionPairs.of(offers.player, offers.option)
        figures, intercept = self._of_pairs(reading, players, pairs)
        named = {name: self._options[name].take(pairs.option) for name in ("kind", "option")}
        named["player_id"] = offers.names("player_id").take(pairs.owner)
        margin = _Z90 * np.sqrt(figures.whole_variance)
        shifts = {
            "adjusted": intercept,
            "lo": intercept - margin,
            "hi": intercept + margin,
            "typical": 0 * intercept,
        }
        rates = {name: self._usual.rate(pairs.option, shift) for name, shift in shifts.items()}
        yield "tendency_fits", named | rates | _halves(reading, pairs)
        visits = OptionPairs.of(offers.session, offers.option)
        counts = {
            "offered": np.bincount(pairs.of_row),
            "sessions": np.bincount(pairs.of_row[visits.first_row]),
        }
        evidence = figures.unshrunk(self._population.has_session_effects)
        yield "personal_evidence", named | counts | evidence | {"basis": "adjusted"}

    def _named(self, column: Covariate, effect: RandomEffect) -> dict[str, Any]:
        role, name = column.role, column.name
        target = (
            {} if effect.option is None else self._options.slice(effect.option, 1).to_pylist()[0]
        )
        words = name or _SOURCES[role], *([] if effect.level is None else [effect.level])
        return {
            "source": _SOURCES[role],
            "response": " = ".join(words),
            **{k: target.get(k) for k in ("kind", "option")},
        }

    def _slopes(
        self, reading: VariationalPosterior, players: _Players
    ) -> Iterator[tuple[str, dict[str, Any]]]:
        offers, names = reading.offers, reading.offers.names("player_id")
        for place, effect in enumerate(self._model.effects):
            if effect.column is None or effect.extreme is not None:
                continue
            if effect.column.role == "previous" and not self._model.can_repeat:
                continue
            met = (
                offers.starts
                if effect.option is None
                else np.flatnonzero(offers.option == effect.option)
            )
            offered = np.bincount(offers.player[met])
            sessions = np.bincount(offers.player[met[np.diff(offers.session[met], prepend=-1) > 0]])
            player = np.flatnonzero(offered)
            figures = players.figures(player, self._of_effects, np.full(len(player), place))
            named = self._named(effect.column, effect) | {
                "player_id": names.take(player),
                "offered": offered[player],
            }
            estimate, margin = (
                self._typical[place] + figures.departure,
                _Z90 * np.sqrt(figures.whole_variance),
            )
            weights = {"estimate": estimate, "lo": estimate - margin, "hi": estimate + margin}
            weights["typical"] = np.full(len(player), self._typical[place])
            yield (
                "response_fits",
                named | {name: value / effect.unit for name, value in weights.items()},
            )
            rows = (
                named
                | figures.unshrunk(self._population.has_session_effects)
                | {"sessions": sessions[player]}
            )
            if effect.column.role == "previous":
                switched = offers.rows["previous"].to_numpy() & ~offers.taken
                kept = np.flatnonzero(
                    np.bincount(offers.player, switched)[player] >= _LEAST_SWITCHES
                )
                rows = {
                    name: one.take(kept) if hasattr(one, "take") else one
                    for name, one in rows.items()
                }
            yield "personal_evidence", rows | {"basis": "adjusted"}

    def tables(self, reading: VariationalPosterior) -> Iterator[tuple[str, dict[str, Any]]]:
        players = _Players(reading.posteriors[0], self._population)
        yield from self._intercepts(reading, players)
        yield from self._slopes(reading, players)


def _halves(reading: VariationalPosterior, pairs: OptionPairs) -> dict[str, np.ndarray]:
    """The counts of `tendency_fits`, for each pair's odd and even offers."""
    offers, order = reading.offers, np.argsort(pairs.of_row, kind="stable")
    expected, odd, columns = (
        offers.probabilities(reading.typical_utility()),
        np.empty(len(order), bool),
        {},
    )
    odd[order] = (
        np.arange(len(order)) - np.searchsorted(pairs.of_row[order], pairs.of_row[order])
    ) % 2 == 0
    for name, half in (("odd", odd), ("even", ~odd)):
        columns[f"{name}_offered"] = pairs.total(half).astype(int)
        columns[f"{name}_taken"] = pairs.total(half & offers.taken).astype(int)
        columns[f"{name}_expected"] = pairs.total(half * expected)
    return columns
