"""How well the choice model, and simpler ones, predict decisions that they were not fitted on."""

import itertools
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from readers.choices.effect_blocks import OptionPairs
from readers.choices.model import MixedLogit, VariationalPosterior
from readers.choices.offers import ChoiceLog, Offers

_PAIRS_OF_DRAWS = 10
_DRAWN_ROWS = 2_500_000  # a forecast averages 5 to 40 batches of draws, more of them for fewer rows
_MOST_PARTS = 3  # of a large log, whose players are in no telling order


def _rate(taken: np.ndarray, offered: np.ndarray) -> np.ndarray:
    """Half a count on each side, or one surprise would cost a baseline an infinite loss."""
    return (taken + 0.5) / (offered + 1)


def _forecast(reading: VariationalPosterior) -> np.ndarray:
    batches = np.clip(_DRAWN_ROWS // len(reading.offers.taken), 5, 40)
    return np.mean([reading.probabilities(_PAIRS_OF_DRAWS)[0] for _ in range(batches)], axis=0)


def held_out_predictions(log: ChoiceLog) -> Iterator[dict[str, Any]]:
    """The columns of `choice_predictions`."""
    if (pooled := log.pooled).held.all():
        return
    options, seen = len(log.options), ~pooled.held[pooled.decision]
    model = MixedLogit(pooled, options, ~pooled.held)
    everyone = _rate(
        *(np.bincount(pooled.option, seen * n, options) for n in (pooled.taken, pooled.stands_for))
    )
    for offers in itertools.islice(log.by_players(), _MOST_PARTS):
        pairs, seen = OptionPairs.of(offers.player, offers.option), ~offers.held[offers.decision]
        offered = pairs.total(seen)
        own = np.where(
            offered, _rate(pairs.total(offers.taken & seen), offered), everyone[pairs.option]
        )
        probabilities = {
            "population": offers.probabilities(np.log(everyone[offers.option])),
            "personal": offers.probabilities(np.log(own[pairs.of_row])),
            "context": _forecast(VariationalPosterior(model, offers, np.zeros_like(offers.held))),
            "adjusted": _forecast(model.read(offers, ~offers.held)),
        }
        columns = {
            name: offers.decisions[name].filter(offers.held) for name in ("session_id", "seq")
        }
        yield columns | {name: p[offers.taken & ~seen] for name, p in probabilities.items()}


def forecast_losses(log: ChoiceLog, first_held: Mapping[str, int]) -> dict[str, float]:
    """Each player's total log loss on their sessions from those decisions on, given all before."""

    def held_in(offers: Offers) -> np.ndarray:
        places = pc.index_in(offers.decisions["session_id"], pa.array(list(first_held))).to_numpy()
        return offers.decisions["seq"].to_numpy() >= np.array([*first_held.values()])[places]

    if not len((pooled := log.pooled).taken) or (held := held_in(pooled)).all():
        return {}
    model, losses = MixedLogit(pooled, len(log.options), ~held), dict[str, float]()
    for offers in log.by_players():
        p = _forecast(model.read(offers, ~(held := held_in(offers))))
        totals = np.bincount(offers.player, -np.log(p) * (offers.taken & held[offers.decision]))
        losses |= dict(zip(offers.names("player_id").to_pylist(), totals, strict=True))
    return losses
