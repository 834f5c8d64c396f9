"""What a plug-in may add to its model: conditions, latents, densities of results, and its own checks."""

import itertools
import shutil

import numpy as np
import pyarrow as pa
import pytest
from scipy import stats

import playtell
from infra.errors import PlaytellError
from readers.sampling.player_likelihood import PlayerLikelihood
from sim.contract import PlainLevel, Session
from sim.plugin.simulator import PlugIn
from tests import planted
from tests.layout import report_of

VALENCE = planted.PLUG_INS / "valence.py"
TIMED = planted.REVERSAL.with_name("reversal_rt.py")
COLUMNS = {"player": "who", "options": "0,1,2", "chosen": "chosen"}


def session_of(plug_in, traits):
    return plug_in.decisions_of([Session(PlainLevel(), "default", traits, 0)])[0]


def edited(file, folder, old, new):
    shutil.copy(planted.REVERSAL, folder)
    assert old in file.read_text()
    (copy := folder / file.name).write_text(file.read_text().replace(old, new))
    return copy


def test_learning_carries_on_across_conditions_at_the_rate_of_each():
    plug_in, traits = PlugIn(VALENCE), {"beta": 3.0, "eta[gain]": 0.2, "eta[loss]": 0.7}
    session, value, errors = session_of(plug_in, traits), {"left": 0.5, "right": 0.5}, []
    for decision in session:
        errors.append(decision.result["paid"] - value[decision.chosen])
        value[decision.chosen] += traits[f"eta[{decision.state['frame']}]"] * errors[-1]
    candidates = {name: np.array([one]) for name, one in traits.items()}
    latents = list(plug_in.player_models["default"].latents(candidates, session, ""))
    assert [one["error"][0] for one in latents] == pytest.approx(errors)
    assert {one["rate"][0] for one in latents} == {0.2, 0.7}


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('traits["eta"]', '0.5 * traits["eta"]', "goes on using its first value"),
        (
            '{"frame": ["gain", "loss"]}',
            '{"frame": ["gain", "lose"]}',
            "does not list its value 'loss'",
        ),
        (
            '{"frame": ["gain", "loss"]}',
            '{"block": [1, 2]}',
            "differ by block, which the decision lacks",
        ),
        ('{"frame": ["gain", "loss"]}', '{"frame": ["gain"]}', "two or more different values"),
        ("def play(", "CHECKS = [len]\ndef play(", "CHECKS must be a dict"),
    ],
)
def test_a_plug_in_that_would_be_misread_is_refused(tmp_path, old, new, cause):
    with pytest.raises(PlaytellError, match=cause):
        PlugIn(edited(VALENCE, tmp_path, old, new))


def test_a_result_adds_its_density_and_a_missing_one_adds_nothing():
    plug_in = PlugIn(TIMED)
    model = PlayerLikelihood.under(plug_in.player_models["default"], plug_in.game)
    medians = {name: float(prior.at(0.5)) for name, prior in model.priors.items()}
    session = session_of(plug_in, medians)
    expected = stats.lognorm(0.5, scale=np.exp(-0.7)).logpdf([one.result["rt"] for one in session])
    del session[3].result["rt"]
    expected[3] = 0
    whole, of_choices = (
        np.concatenate(list(one.of(session, "")(np.zeros((1, 6)))))[:, 0]
        for one in (model, model.of_choices_alone)
    )
    assert whole - of_choices == pytest.approx(expected, abs=1e-4)


@pytest.mark.drill
def test_a_condition_s_effect_is_reported_for_the_population_and_each_person(writer, tmp_path):
    lab, rng = playtell.open(writer.workspace.path), np.random.default_rng(0)
    gains, effects = rng.uniform(0.15, 0.35, 50), rng.uniform(0, 0.6, 50)
    players = [
        {"beta": 6, "eta[gain]": gain, "eta[loss]": gain + more}
        for gain, more in zip(gains, effects, strict=True)
    ]
    planted.write_log(log := tmp_path / "log.csv", PlugIn(VALENCE), players, rng)
    lab.import_logs(
        log,
        game="valence",
        player="who",
        options="left,right",
        chosen="chosen",
        state="frame",
        result="paid",
    )
    assert "eta[loss] differs from eta[gain]" in str(
        lab.read(game=VALENCE, logs=True, preset="quick")
    )

    (row,) = lab.sql("FROM condition_effects")
    assert row["lo"] < effects.mean() < row["hi"]
    found, lo, hi = map(
        np.array,
        lab.sql("SELECT effect, lo, hi FROM player_condition_effects ORDER BY player_id").arrow(),
    )
    assert np.corrcoef(found, effects)[0, 1] > 0.4
    assert np.mean((lo < effects) & (effects < hi)) > 0.75
    first = list(
        lab.sql(
            "FROM latents JOIN valence_log_results USING (session_id, seq) WHERE latent = 'error' AND seq = 0"
        )
    )
    assert [row["estimate"] for row in first] == [row["paid"] - 0.5 for row in first]
    assert len(lab.sql("FROM latents")) == 50 * 100 * 2
    text = report_of(lab)
    assert "Each person's effect" in text
    assert "One session of “0000”" in text


def timed_log(tmp_path, slowing=0.0):
    rng = np.random.default_rng(1)
    players = [
        one | {"pace": rng.normal(-0.5, 0.3), "haste": rng.normal(1.5, 0.3), "jitter": 0.3}
        for one in planted.keen(25, rng)
    ]
    rows = planted.write_log(tmp_path / "log.csv", PlugIn(TIMED), players, rng)
    for last, row in itertools.pairwise(rows):
        row["rt"] += slowing * (1 - last["outcome"])
    return pa.Table.from_pylist(rows), players


@pytest.mark.drill
@pytest.mark.parametrize("slowing", [0, 0.4])
def test_response_times_are_evidence_and_an_own_check_finds_what_the_model_lacks(
    writer, tmp_path, slowing
):
    lab, (rows, players) = playtell.open(writer.workspace.path), timed_log(tmp_path, slowing)
    lab.import_logs(rows, game="reversal", result=["outcome", "rt"], **COLUMNS)
    lab.read(game=TIMED, logs=True, preset="quick")
    (check,) = lab.sql("FROM model_checks WHERE is_own")
    assert (check["statistic"], check["flagged"]) == ("slowing after a loss", bool(slowing))
    paces = planted.profiles(writer.workspace, "likelihood", ["pace"])[:, 0]
    assert np.corrcoef(paces, [one["pace"] for one in players])[0, 1] > 0.9
    # The log loss is still of the choices alone, so that it can be set against a guess.
    assert all(0 < row["log_loss"] < np.log(3) for row in lab.sql("FROM player_fit"))
    assert "slowing after a loss" in report_of(lab)


@pytest.mark.drill
def test_results_count_in_a_comparison_only_if_every_model_scores_them(writer, tmp_path):
    lab, (rows, _) = playtell.open(writer.workspace.path), timed_log(tmp_path)
    lab.import_logs(rows.slice(0, 900), game="reversal", result=["outcome", "rt"], **COLUMNS)
    flat = "class Flat(Player):\n    def mean_log_time(self, chosen):\n        return self.pace\n\n"
    gaps = {}
    for rival in ("Flat", "TwoRates"):
        models = f"{flat}PLAYERS = {{'timed': Player, 'rival': {rival}}}\nCHECKS ="
        lab.read(game=edited(TIMED, tmp_path, "CHECKS =", models), logs=True, preset="quick")
        evidence = {row["policy"]: row["log_evidence"] for row in lab.sql("FROM model_comparison")}
        gaps[rival] = evidence["timed"] - evidence["rival"]
    assert gaps["Flat"] > 100
    assert abs(gaps["TwoRates"]) < 25


def test_a_log_without_the_scored_result_is_refused(writer, tmp_path):
    lab, (rows, _) = playtell.open(writer.workspace.path), timed_log(tmp_path)
    lab.import_logs(rows, game="reversal", result="outcome", **COLUMNS)
    with pytest.raises(PlaytellError, match="log_density scores nothing"):
        lab.read(game=TIMED, logs=True, preset="quick")
