"""What is stored of the choice model: held-out predictions, and each player's tendencies."""

from typing import Any

import numpy as np

from readers.choices.model import ChoiceModel, Pairs, softmax
from readers.choices.offers import Offers

HELD_OUT = 0.2


def _rate(taken: np.ndarray, offered: np.ndarray) -> np.ndarray:
    """Half a count on each side, or one surprise would cost a baseline an infinite loss."""
    return (taken + 0.5) / (offered + 1)


def fit_and_check(offers: Offers, options: int) -> tuple[ChoiceModel, dict[str, Any]]:
    """The model of all the offers, and the columns of `choice_predictions` from four fifths of them."""
    count = offers.decision[-1] + 1
    held = np.random.default_rng(0).permutation(count) < int(count * HELD_OUT)
    training, seen = offers.of_decisions(~held), ~held[offers.decision]
    model, pairs = ChoiceModel(training, options), Pairs.of(offers, options)
    learned, leaning = model.leanings(training), np.zeros(len(pairs.player))
    leaning[pairs.of_row[seen][learned.pairs.first_row]] = learned.utility
    everyone = _rate(*(np.bincount(offers.option, n, options) for n in (offers.taken & seen, seen)))
    offered = pairs.total(seen)
    own = np.where(
        offered, _rate(pairs.total(offers.taken & seen), offered), everyone[pairs.option]
    )
    utilities = {
        "population": np.log(everyone[offers.option]),
        "personal": np.log(own[pairs.of_row]),
        "context": model.utility(offers),
        "adjusted": model.utility(offers) + leaning[pairs.of_row],
    }
    tested = offers.taken & ~seen
    columns = {name: softmax(u, offers, offers.starts)[tested] for name, u in utilities.items()}
    model.fit(offers, rounds=2)
    return model, columns | {
        name: offers.rows[name].filter(tested) for name in ("session_id", "seq")
    }


def tendencies(model: ChoiceModel, offers: Offers) -> dict[str, Any]:
    """The columns of `tendency_fits`."""
    leanings, expected = model.leanings(offers), model.expected(offers)
    pairs = leanings.pairs
    order = np.argsort(pairs.of_row, kind="stable")
    odd = np.empty(len(order), bool)
    odd[order] = (
        np.arange(len(order)) - np.searchsorted(pairs.of_row[order], pairs.of_row[order])
    ) % 2 == 0
    columns = {
        name: offers.rows[name].take(pairs.first_row) for name in ("player_id", "kind", "option")
    }
    for name, half in (("odd", odd), ("even", ~odd)):
        columns[f"{name}_offered"] = pairs.total(half).astype(int)
        columns[f"{name}_taken"] = pairs.total(half & offers.taken).astype(int)
        columns[f"{name}_expected"] = pairs.total(half * expected)
    return columns | model.rates(leanings)
