"""Traits that can never be told apart are found, and traits that only trade off are not."""

import numpy as np
import pytest

from readers.population.redundancy import are_redundant, session_scores
from readers.sampling.likelihood import PlayerRecord
from readers.sampling.player_likelihood import PlayerLikelihood
from sim.contract import PlainLevel, Session
from sim.plugin.simulator import PlugIn
from tests import planted
from tests.planted import PLUG_INS, REVERSAL


def redundant_in(file, players=20, lengths=lambda place, session: session):
    plug_in = PlugIn(file)
    policy, player = next(iter(plug_in.player_models.items()))
    model = PlayerLikelihood.under(player, plug_in.game)
    drawn = planted.drawn(plug_in.game, players, np.random.default_rng(0))
    played = plug_in.decisions_of(
        [Session(PlainLevel(), policy, traits, seed) for seed, traits in enumerate(drawn)]
    )
    scores = [
        session_scores(model, PlayerRecord([lengths(place, session)], [""], 0))
        for place, session in enumerate(played)
    ]
    return np.array(list(model.priors))[are_redundant(scores, len(model.priors))].tolist()


@pytest.mark.parametrize(
    ("file", "redundant"),
    [(PLUG_INS / "product.py", ["drive", "taste"]), (REVERSAL, []), (PLUG_INS / "bandit6.py", [])],
)
def test_only_traits_that_act_as_one_are_redundant(file, redundant):
    assert redundant_in(file) == redundant


def test_a_bias_for_every_option_is_one_too_many(tmp_path):
    (file := tmp_path / "biases.py").write_text("""
TRAITS = {name: {"range": (-2, 2)} for name in ("a", "b", "c", "thrift")}
class Player:
    def __init__(self, traits):
        self.traits = traits
    def weigh(self, kind, offered, state):
        return [self.traits[one] - self.traits["thrift"] * price for one, price in zip(offered, state["price"])]
def play(traits, rng, log):
    for trial in range(40):
        log.ask(trial, "pick", ["a", "b", "c"], price=rng.random(3))
""")
    assert redundant_in(file) == ["a", "b", "c"]


def test_neither_a_few_sessions_nor_one_long_one_make_traits_redundant():
    assert redundant_in(REVERSAL, players=2) == []
    assert redundant_in(REVERSAL, lengths=lambda place, own: own[:6] if place else own * 100) == []
