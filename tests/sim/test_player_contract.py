"""Priors, `Player`, `log.ask` and `log.result`."""

import numpy as np
import pytest
from scipy import stats

from infra.errors import PlaytellError
from sim.contract import PlainLevel, Session
from sim.plugin.simulator import PlugIn
from warehouse.games.priors import Prior

GAME = """import math
import numpy as np
from scipy import stats
TRAITS = {{"t": {trait}}}
class Player:
    def __init__(self, traits):
        self.t, self.n = traits["t"], 0
    def weigh(self, kind, offered, state):
        {weigh}
    def learn(self, kind, chosen, result):
        self.n += 1; {learn}
def play(traits, rng, log):
    for turn in range(6):
        chosen = log.ask(turn, "k", [0, 1], hp=5)
        {after}
    return {{"last": chosen + 1}}
"""
SOUND = {"trait": "{}", "weigh": "return [self.t, 0]", "learn": "", "after": "log.result(won=1)"}


@pytest.fixture
def load(tmp_path):
    def make(**parts):
        (file := tmp_path / "game.py").write_text(GAME.format(**SOUND | parts))
        return PlugIn(file)

    return make


@pytest.mark.parametrize(
    "exact", [stats.gamma(2, scale=3), stats.norm(0, 10), stats.beta(0.5, 0.5)]
)
def test_a_stored_prior_is_scipys(exact):
    prior = Prior.model_validate_json(Prior.from_quantiles(exact.ppf).model_dump_json())
    quantiles = np.linspace(0.001, 0.999, 99)
    assert prior.at(quantiles) == pytest.approx(exact.ppf(quantiles), abs=1e-3 * exact.std())
    assert prior.quantile_of(prior.at(quantiles)) == pytest.approx(quantiles)
    assert (prior.mean, prior.sd) == pytest.approx((exact.mean(), exact.std()), abs=1e-5)


@pytest.mark.parametrize("exact", [stats.gamma(2, scale=3), stats.beta(2, 3), stats.poisson(4)])
def test_a_prior_is_the_same_from_scipy_and_from_a_function_of_one_number(exact):
    one_at_a_time = Prior.from_quantiles(lambda quantile: exact.ppf(float(quantile)))
    assert Prior.from_quantiles(exact.ppf) == one_at_a_time


def test_a_discrete_prior_gives_only_its_own_values():
    assert set(Prior.from_quantiles(stats.randint(1, 5).ppf).at(np.linspace(0, 1, 9999))) == {
        1,
        2,
        3,
        4,
    }


@pytest.mark.parametrize(
    ("trait", "median"),
    [
        ("{}", 0.5),
        ("{'range': (2, 8)}", 5),
        ("{'prior': stats.norm(3)}", 3),
        ("{'prior': lambda q: math.exp(2 * q)}", np.e),
    ],
)
def test_each_form_of_prior_is_taken(load, trait, median):
    assert load(trait=trait).game.traits[0].prior.at(0.5) == pytest.approx(median)


def test_choices_follow_the_softmax_and_minus_infinity_means_never(load):
    def share_of_first(plug_in):
        sessions = [Session(PlainLevel(), "default", {"t": 1.0}, seed) for seed in range(400)]
        return np.mean(
            [d.chosen == "0" for one in plug_in.play_only(sessions) for d in one.decisions]
        )

    assert share_of_first(load()) == pytest.approx(stats.logistic.cdf(1), abs=0.03)
    assert share_of_first(load(weigh="return [-np.inf, self.t]")) == 0


def test_learn_hears_of_every_decision_and_stops_at_a_result_that_one_lacks(load):
    plug_in = load(
        weigh="return [0, 100 * (self.n - 103)]",
        learn="self.n += 100 * result['won']",
        after="turn == 1 and log.result(won=1)",
    )
    (played,) = plug_in.play_only([Session(PlainLevel(), "default", {"t": 0.5}, 0)])
    assert [d.chosen for d in played.decisions[:3] + played.decisions[4:]] == list("00011")


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        (
            {"weigh": "return [self.t * (np.nan if self.n == 3 else 1), 0]"},
            r"line 8, that gave NaN.*\n.*decision 4",
        ),
        ({"weigh": "return [-np.inf, -np.inf]"}, r"-inf for every option.*\n.*decision 1"),
        ({"weigh": "return [self.t]"}, r"line 8, that must return 2 weights.*\n.*decision 1"),
        (
            {"weigh": "return [self.t[:2], 0]"},
            r"line 8, that must return 2 weights.*\(2,\).*\n.*decision 1",
        ),
        (
            {"weigh": "return [1 / (2 - self.n), 0]"},
            r"ZeroDivisionError at game.py, line 9.*\n.*decision 3",
        ),
        ({"weigh": "return [state['mana'], 0]"}, r"state 'mana'.*has hp.*line 9.*\n.*decision 1"),
        ({"weigh": "return [1 if self.t > 0.5 else 0, 0]"}, r"line 9.*numpy.where"),
        (
            {"weigh": "return [self.t / self.t.sum(), 0] if self.t.any() else [0, 0]"},
            "among others than alone",
        ),
        ({"learn": "result['paid']"}, r"result 'paid'.*has won.*line 11"),
        ({"learn": "result['paid']", "after": ""}, r"result 'paid'.*log.result.*line 11"),
        ({"trait": "{'prior': 3}"}, "t: a prior has a ppf"),
        ({"trait": "{'prior': lambda q: -q}"}, "must rise"),
        ({"trait": "{'prior': stats.norm(0, -1)}"}, "finite number"),
        ({"trait": "{'range': (1, 1)}"}, "low the smaller"),
        ({"trait": "{'range': (0, 1), 'prior': stats.norm()}"}, "not both"),
    ],
)
def test_a_broken_player_is_reported_with_its_line_and_decision(load, parts, message):
    with pytest.raises(PlaytellError, match=message) as refusal:
        load(**parts)
    assert len(str(refusal.value).splitlines()) <= 2


def test_a_nan_that_only_some_candidates_meet_is_traced_to_where_it_arose(load):
    model = load(weigh="return [np.sqrt(self.t), 0]").player_models["default"]
    (played,) = load().play_only([Session(PlainLevel(), "default", {"t": 0.5}, 0)])
    with pytest.raises(PlaytellError, match=r"arose at game.py, line 9.*\n.*of Kim, with t -2"):
        list(model.weigh_session({"t": np.array([1.0, -2.0])}, played.decisions, "Kim"))


def test_a_plug_ins_own_class_called_player_is_left_alone(tmp_path):
    source = "TRAITS = {'t': {}}\nclass Player: pass\nPLAYERS = {'a': Player}\ndef play(t, rng, log): return {'x': 1}"
    (file := tmp_path / "old.py").write_text(source)
    assert PlugIn(file).game.policies == ("default",)
