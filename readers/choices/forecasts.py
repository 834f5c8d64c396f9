"""How well the mixed logit, and simpler models, predict decisions that they were not fitted on."""

import itertools
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from readers.choices.effect_blocks import OptionPairs
from readers.choices.model import MixedLogit
from readers.choices.offers import ChoiceLog, Offers
from readers.choices.variational import VariationalPosterior

# A forecast averages batches of antithetic pairs of draws. One batch is in memory at a time.
_PAIRS_A_BATCH = 10
# The batches hold about this many rows in all. A large log needs fewer, since its mean loss averages out the noise.
_DRAWN_ROWS = 2_500_000
_FEWEST_BATCHES = 5
_MOST_BATCHES = 40
# Of a large log. Its players are in random order, so the first parts are a fair sample.
_MOST_PARTS = 9


def _smoothed_rate(taken: np.ndarray, offered: np.ndarray) -> np.ndarray:
    """The posterior mean under Jeffreys's prior. A rate of zero could cost a baseline an infinite log loss."""
    return (taken + 0.5) / (offered + 1)


def _predictive_probabilities(posterior: VariationalPosterior) -> np.ndarray:
    batches = np.clip(_DRAWN_ROWS // len(posterior.offers.taken), _FEWEST_BATCHES, _MOST_BATCHES)
    return np.mean([posterior.probabilities(_PAIRS_A_BATCH).mean for _ in range(batches)], axis=0)


def _population_rates(sample: Offers, options: int) -> np.ndarray:
    """Each option's rate over all players, in the decisions that are not held out."""
    is_fitted = ~sample.held_out[sample.decision]
    taken = np.bincount(sample.option, is_fitted & sample.taken, options)
    offered = np.bincount(sample.option, np.where(is_fitted, sample.sampling_weight, 0.0), options)
    return _smoothed_rate(taken, offered)


def _personal_rates(offers: Offers, population_rates: np.ndarray) -> np.ndarray:
    """For each row, its player's own rate for its option, or the population's if they had not met the option."""
    is_fitted = ~offers.held_out[offers.decision]
    pairs = OptionPairs.of(offers.player, offers.option)
    offered = pairs.total(is_fitted)
    own_rates = _smoothed_rate(pairs.total(is_fitted & offers.taken), offered)
    return np.where(offered > 0, own_rates, population_rates[pairs.option])[pairs.of_row]


def held_out_predictions(log: ChoiceLog) -> Iterator[dict[str, Any]]:
    """The columns of `choice_predictions`: the probability that each of four models gives each held-out choice."""
    sample = log.sample
    if sample.held_out.all():
        return
    model = MixedLogit(sample, len(log.options), ~sample.held_out)
    population_rates = _population_rates(sample, len(log.options))
    for offers in itertools.islice(log.by_players(), _MOST_PARTS):
        predictions = {
            "population": offers.probabilities(np.log(population_rates[offers.option])),
            "personal": offers.probabilities(np.log(_personal_rates(offers, population_rates))),
            "context": _predictive_probabilities(model.prior(offers)),
            "adjusted": _predictive_probabilities(model.read(offers, ~offers.held_out)),
        }
        keys = {key: offers.decisions[key].filter(offers.held_out) for key in ("session_id", "seq")}
        is_held_out_choice = offers.taken & offers.held_out[offers.decision]
        yield keys | {name: of_rows[is_held_out_choice] for name, of_rows in predictions.items()}


def forecast_losses(log: ChoiceLog, first_held_out: Mapping[str, int]) -> dict[str, float]:
    """Each player's total log loss on their held-out decisions, given all their others.

    Args:
        first_held_out: For each session, the `seq` from which its decisions are held out.
    """
    session_ids = pa.array(list(first_held_out))
    first_seqs = np.array(list(first_held_out.values()))

    def held_out_in(offers: Offers) -> np.ndarray:
        places = pc.index_in(offers.decisions["session_id"], session_ids).to_numpy()
        return offers.decisions["seq"].to_numpy() >= first_seqs[places]

    if not len(log.sample.taken):
        return {}
    included = ~held_out_in(log.sample)
    if not included.any():
        return {}
    model = MixedLogit(log.sample, len(log.options), included)
    losses: dict[str, float] = {}
    for offers in log.by_players():
        held_out = held_out_in(offers)
        probabilities = _predictive_probabilities(model.read(offers, ~held_out))
        is_held_out_choice = offers.taken & held_out[offers.decision]
        row_losses = np.where(is_held_out_choice, -np.log(probabilities), 0.0)
        totals = np.bincount(offers.player, row_losses)
        losses |= dict(zip(offers.player_ids.to_pylist(), totals, strict=True))
    return losses
