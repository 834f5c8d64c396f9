"""What is stored of the choice model: held-out predictions, and each player's tendencies."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from readers.choices.model import ChoiceModel, Pairs, softmax
from readers.choices.offers import Log, Offers

HELD_OUT = 0.2


def _rate(taken: np.ndarray, offered: np.ndarray) -> np.ndarray:
    """Half a count on each side, or one surprise would cost a baseline an infinite loss."""
    return (taken + 0.5) / (offered + 1)


def _adjusted_utility(model: ChoiceModel, offers: Offers, held: np.ndarray) -> np.ndarray:
    """With each player's leanings learnt from the decisions that are not `held`."""
    pairs = Pairs.of(offers, model.options)
    leaning = np.zeros(len(pairs.player))
    if not held.all():
        learned = model.leanings(offers.of_decisions(~held))
        leaning[pairs.of_row[~held[offers.decision]][learned.pairs.first_row]] = learned.utility
    return model.utility(offers) + leaning[pairs.of_row]


def forecast_losses(log: Log, first_held: Mapping[str, int]) -> dict[str, float]:
    """Each player's total log loss on their sessions from those decisions on, given all before."""

    def held_in(offers: Offers) -> np.ndarray:
        rows = offers.rows.take(offers.starts)
        places = pc.index_in(rows["session_id"], pa.array(list(first_held))).to_numpy()
        return rows["seq"].to_numpy() >= np.array([*first_held.values()])[places]

    if not len((pooled := log.pooled()).taken) or (held := held_in(pooled)).all():
        return {}
    model, losses = ChoiceModel(pooled.of_decisions(~held), len(log.options)), dict[str, float]()
    for offers in log.by_players():
        p = softmax(
            _adjusted_utility(model, offers, held := held_in(offers)), offers, offers.starts
        )
        totals = np.bincount(offers.player, -np.log(p) * (offers.taken & held[offers.decision]))
        losses |= dict(zip(pc.unique(offers.rows["player_id"]).to_pylist(), totals, strict=True))
    return losses


def fit_and_check(offers: Offers, options: int) -> tuple[ChoiceModel, dict[str, Any]]:
    """The model of all the offers, and the columns of `choice_predictions` from four fifths of them."""
    count = offers.decision[-1] + 1
    held = np.random.default_rng(0).permutation(count) < int(count * HELD_OUT)
    training, seen = offers.of_decisions(~held), ~held[offers.decision]
    model, pairs = ChoiceModel(training, options), Pairs.of(offers, options)
    everyone = _rate(*(np.bincount(offers.option, n, options) for n in (offers.taken & seen, seen)))
    offered = pairs.total(seen)
    own = np.where(
        offered, _rate(pairs.total(offers.taken & seen), offered), everyone[pairs.option]
    )
    utilities = {
        "population": np.log(everyone[offers.option]),
        "personal": np.log(own[pairs.of_row]),
        "context": model.utility(offers),
        "adjusted": _adjusted_utility(model, offers, held),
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
