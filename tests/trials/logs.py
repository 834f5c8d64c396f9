"""Logs of simulated people with session effects, streaks, practice and random slopes, whose truth is known."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy.special import expit, ndtri

_NORMAL_QUANTILES = ndtri((np.arange(200) + 0.5) / 200)


class Planted(NamedTuple):
    rows: pa.Table
    mapping: dict
    truth: np.ndarray  # for each player, in the order of their names


def _named(players):
    return np.char.zfill(players.ravel().astype(str), 4)


def yes_or_no(
    rng,
    players=100,
    sessions=5,
    choices=40,
    trait=0.0,
    session_sd=0.0,
    streak=0.0,
    shift=0.0,
    regimes=None,
    session_scale=1.0,
):
    """Each takes or leaves an offer. The truth is their long-run rate.

    `trait` and `session_sd` are standard deviations in log odds, and `streak` is the probability of simply repeating.
    `session_sd` and `choices` may differ by player, and `shift` is added to the log odds of players × sessions.
    `session_scale` multiplies `session_sd` in each session.
    """
    own, session_sd = trait * rng.standard_normal((players, 1)), np.reshape(session_sd, (-1, 1))
    session_sd = session_sd * session_scale
    chance = expit(own + session_sd * rng.standard_normal((players, sessions)) + shift)
    took = rng.random((players, sessions, np.max(choices))) < chance[..., None]
    for turn in range(1, took.shape[2]):
        took[..., turn] = np.where(
            rng.random(chance.shape) < streak, took[..., turn - 1], took[..., turn]
        )
    player, session, turn = np.indices(took.shape)
    columns = {"who": _named(player), "day": session.ravel(), "took": took.ravel()}
    mapping = {"player": "who", "session": "day", "offer": "take", "picked": "took"}
    if regimes:
        columns["regime"] = np.where(
            np.array([*regimes])[session.ravel()] == "O", "overt", "covert"
        )
        mapping["regime"] = "regime"
    rows = pa.table(columns).filter((turn < np.reshape(choices, (-1, 1, 1))).ravel())
    return Planted(rows, mapping, expit(own + session_sd[:, :1] * _NORMAL_QUANTILES).mean(axis=1))


def random_cards(rng, players=6, cards=25, sessions=10, choices=20, offered=3):
    """Each is offered a few of the cards, and picks at random."""
    player, session, _ = np.indices((players, sessions, choices))
    menus = rng.random((player.size, cards)).argsort(axis=1)[:, :offered].astype(str)
    columns = {
        "who": _named(player),
        "day": session.ravel(),
        "menu": list(map("|".join, menus)),
        "pick": menus[:, 0],
    }
    mapping = {"player": "who", "session": "day", "offered": "menu", "chosen": "pick"}
    return Planted(pa.table(columns), mapping, np.full(players, 1 / offered))


def two_offers(rng, prices, utility):
    """Each picks `a` or `b`. Both arrays are players × sessions × choices × 2."""
    player, session, _ = np.indices(prices.shape[:3])
    picks = (utility + rng.gumbel(size=prices.shape)).argmax(axis=3)
    columns = {
        "who": _named(player),
        "day": session.ravel(),
        "price_a": prices[..., 0].ravel(),
        "price_b": prices[..., 1].ravel(),
        "pick": np.array(["a", "b"])[picks.ravel()],
    }
    mapping = {"player": "who", "session": "day", "options": "a,b", "chosen": "pick"}
    return Planted(pa.table(columns), mapping | {"attr": "price_{option}"}, None)


def shoppers(
    rng,
    players=100,
    sessions=5,
    choices=12,
    means=(-1.0,),
    spreads=(0.8,),
    session_sd=0.0,
    options=4,
    correlation=0.0,
):
    """Each picks among offers whose labels mean nothing. The truth is their weights on the attributes.

    The first attribute is `price`, and `session_sd` is how far their weights move between sessions.
    `correlation` is that of any two of a player's weights.
    """
    mixing = np.linalg.cholesky(correlation + (1 - correlation) * np.eye(len(means)))
    deviations = rng.standard_normal((players, len(means))) @ mixing.T
    weights = np.add(means, np.multiply(spreads, deviations))
    today = weights[:, None] + session_sd * rng.standard_normal((players, sessions, len(means)))
    values = rng.standard_normal((players, sessions, choices, options, len(means))).round(2)
    utility = np.einsum("pscoa,psa->psco", values, today) + rng.gumbel(size=values.shape[:-1])
    player, session, turn, option = np.indices(utility.shape)
    names = ["price", *(f"x{i}" for i in range(1, len(means)))]
    columns = {
        "who": _named(player),
        "day": session.ravel(),
        "turn": turn.ravel(),
        "label": option.ravel(),
    }
    columns["took"] = (utility == utility.max(axis=-1, keepdims=True)).ravel()
    columns |= {name: values[..., i].ravel() for i, name in enumerate(names)}
    mapping = {
        "player": "who",
        "session": "day",
        "decision": "turn",
        "option": "label",
        "picked": "took",
    }
    return Planted(pa.table(columns), mapping | {"attr": names}, weights)
