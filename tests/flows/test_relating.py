"""`relate`, `--where`, `draws` and `plan`, on planted people."""

import numpy as np
import pyarrow as pa
import pytest
from scipy import stats
from scipy.special import expit

import playtell
from infra.errors import PlaytellError
from readers.relating.predictors import residuals
from tests import planted
from tests.layout import report_of
from tests.planted_variables import MEAN, SD, as_rows, correlated
from tests.populations import planted_people
from tests.support import copied, public_logs
from warehouse import Workspace

pytestmark = pytest.mark.drill
PEOPLE, CARELESS = 110, 20
COLUMNS = {"player": "who", "options": "0,1,2", "chosen": "chosen", "result": "outcome"}


@pytest.fixture(scope="module")
def read_once(blank_workspace, tmp_path_factory):
    """The first 20 people click at random, and tick high answers on the survey of `gloom`.

    Among the others, `gloom` is made to have no relation with the true traits, not even by chance.
    """
    folder, rng = tmp_path_factory.mktemp("related"), np.random.default_rng(0)
    lab = playtell.open(copied(blank_workspace, folder / "workspace").path)
    standard, is_careless = rng.standard_normal((PEOPLE, 3)), np.arange(PEOPLE) < CARELESS
    scores = MEAN + SD * standard + [0.2, 0, 0]
    scores[is_careless, 0] = 0
    names = [f"p{number:03}" for number in range(PEOPLE)]
    lab.import_logs(as_rows(planted_people(scores, 1, 0, rng), names), game="reversal", **COLUMNS)
    worry = correlated(standard[:, 2], 0.7, rng)
    people = {
        "who": names,
        "worry": worry,
        "near_worry": worry + 0.2 * rng.standard_normal(PEOPLE),
        "band": np.array(["low", "middle", "high"])[np.digitize(worry, [-0.6, 0.6])],
        "gloom": residuals(rng.standard_normal(PEOPLE), standard * ~is_careless[:, None])
        + 3 * is_careless,
        "failed": is_careless,
        "same": np.ones(PEOPLE),
        "rare": np.where(np.arange(PEOPLE) < 30, worry, np.nan),
        "note": [f"note {number}" for number in range(PEOPLE)],
    }
    lab.import_logs(pa.table(people), game="reversal", player="who", people=True)
    file = planted.one_model(folder)
    first = lab.relate(game=file, to="worry", preset="quick")
    return Workspace(lab.path), file, first


@pytest.fixture
def lab(read_once, tmp_path):
    return playtell.open(copied(read_once[0], tmp_path / "workspace").path)


@pytest.fixture
def game(read_once):
    return {"game": read_once[1], "preset": "quick"}


def by_trait(result):
    return {row["trait"]: row for row in result}


def runs_of(lab, experiment):
    return len(lab.sql(f"FROM runs WHERE experiment = '{experiment}'"))


def test_a_planted_relation_is_found_in_its_own_trait_and_is_not_shrunk(read_once, lab):
    rows = by_trait(read_once[2])
    assert [trait for trait, row in rows.items() if row["clear"]] == ["eta_n"]
    assert rows["eta_n"]["lo"] < 0.7 < rows["eta_n"]["hi"]
    estimates, worry = lab.sql(
        """SELECT estimate, number FROM current_profiles JOIN person_variables USING (player_id)
           WHERE trait = 'eta_n' AND variable = 'worry' """
    ).arrow()
    assert rows["eta_n"]["plain_correlation"] == pytest.approx(
        stats.pearsonr(estimates, worry).statistic
    )
    assert rows["eta_n"]["plain_correlation"] < rows["eta_n"]["correlation"]


def test_a_relation_that_careless_people_invent_is_said_to_rest_on_them(lab, game):
    result = lab.relate(**game, to="gloom")
    assert by_trait(result)["beta"]["clear"]
    assert "That rests on the" in str(result)
    assert "failed may account for this" in str(result)
    selected = lab.relate(**game, to="gloom", where="failed = 0")
    assert not any(row["clear"] for row in selected)
    assert len(lab.sql(f"FROM left_out WHERE run_id = '{selected.run_ids[0]}'")) == CARELESS
    assert runs_of(lab, "log-reading") == 1


def test_groups_are_compared_with_the_largest_and_a_covariate_is_held_fixed(lab, game):
    rows = {
        row["category"]: row for row in lab.relate(**game, to="band") if row["trait"] == "eta_n"
    }
    assert rows["high"]["baseline"] == "middle"
    assert rows["low"]["hi"] < 0 < rows["high"]["lo"]
    assert not any(row["clear"] for row in lab.relate(**game, to="near_worry", adjust="worry"))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"to": "same"}, "same is constant"),
        ({"to": "rare"}, "rare is mostly missing"),
        ({"to": "note"}, "note holds text"),
        ({"to": "worry", "adjust": "worry"}, "worry follows wholly from --adjust"),
        ({"to": "failed", "where": "failed = 0"}, "failed is constant"),
        ({"to": "worry", "where": "player < 'p005'"}, "Only 5 people"),
    ],
)
def test_a_bad_variable_is_named(lab, game, options, cause):
    with pytest.raises(PlaytellError, match=cause):
        lab.relate(**game, **options)


def test_a_reading_leaves_people_out_until_another_command_wants_them(lab, game):
    assert "Left out: 20 people" in str(lab.read(**game, where="failed = 0"))
    assert len(lab.sql("FROM player_fit")) == PEOPLE - CARELESS
    assert len(lab.sql("FROM current_profiles WHERE caution LIKE '%--where%'")) == 3 * CARELESS
    assert lab.draws("reversal")["posterior"].sizes["player"] == PEOPLE - CARELESS
    lab.profile("p050", **game)
    assert runs_of(lab, "population") == 2
    assert "yet to be read" not in lab.report().read_text()
    assert by_trait(lab.relate(**game, to="worry"))["eta_n"]["players"] == PEOPLE


def test_the_other_commands_leave_people_out_too(lab, tmp_path):
    kept = {"game": "reversal", "where": "player >= 'p070'"}
    for result in (
        lab.read(**kept, reader="tendencies"),
        lab.compare(**kept),
        lab.discover(**kept, output=tmp_path / "found.py", minutes=0),
    ):
        assert "Left out: 70 people" in str(result)
    assert len(lab.sql("SELECT DISTINCT player_id FROM adjusted_tendencies")) == 40
    assert {row["players"] for row in lab.sql("FROM comparisons")} == {40}


def test_groups_from_the_table_of_people_are_compared_in_their_traits(lab):
    rows = by_trait(lab.compare(game="reversal", by="failed", adjust="worry"))
    assert rows["beta"]["changed"]
    assert rows["beta"]["adjusted_for"] == ["worry"]


def test_arviz_takes_the_draws_as_they_are(lab):
    import arviz
    import matplotlib

    matplotlib.use("Agg")
    draws = lab.draws("reversal")
    summary = arviz.summary(draws, round_to="none")
    profile = by_trait(lab.sql("FROM current_profiles WHERE player_id = 'p050'"))["beta"]
    assert summary.loc["beta[p050]", "mean"] == pytest.approx(profile["estimate"], rel=0.05)
    population = by_trait(lab.sql("FROM population"))["eta_n"]
    assert summary.loc["eta_n_sd", "mean"] == pytest.approx(population["spread"], rel=0.05)
    assert summary["r_hat"].max() < 1.1
    assert len(arviz.plot_forest(draws, var_names="beta", combined=True))


def test_a_plan_needs_fewer_people_for_longer_records_and_the_report_shows_it(lab, game):
    rows = [row for row in lab.plan(**game, trials=[30, 270]) if row["trait"] == "eta_p"]
    exact = ((stats.norm.isf(0.025 / 3) + stats.norm.isf(0.2)) / np.arctanh(0.3)) ** 2 + 3
    assert exact < rows[1]["people_lo"] < rows[1]["people_hi"] < rows[0]["people_lo"]
    text = report_of(lab)
    assert "Correlation with worry" in text
    assert f"eta_p, the hardest trait, needs {rows[0]['people']:,} people with 30 trials" in text


def test_model_recovery_gives_each_model_its_own_studies(writer):
    lab = playtell.open(writer.workspace.path)
    rows = list(lab.plan(game=planted.REVERSAL, models=True, people=15, studies=1))
    assert len(rows) == 9
    assert all(row["simulated"] == row["policy"] for row in rows if row["won"])
    assert "really played won 3 of 3 simulated studies" in report_of(lab)


def test_skill_is_related_to_a_variable_and_read_without_some_people(writer):
    lab, rng = playtell.open(writer.workspace.path), np.random.default_rng(0)
    skill, difficulty = rng.standard_normal(500), rng.standard_normal(30)
    player, level = np.repeat(np.arange(500), 12), rng.integers(30, size=6000)
    log = {
        "who": player,
        "level": level,
        "won": rng.random(6000) < expit(skill[player] - difficulty[level]),
    }
    lab.import_logs(pa.table(log), game="g", player="who", level="level", won="won")
    people = {
        "who": np.arange(500),
        "hours": 10 * correlated(skill, 0.5, rng),
        "noise": rng.random(500),
    }
    lab.import_logs(pa.table(people), game="g", player="who", people=True)
    hours, noise = lab.relate(game="g", to=["hours", "noise"])
    assert hours["plain_correlation"] < hours["correlation"]
    assert hours["lo"] < 0.5 < hours["hi"]
    assert hours["clear"] and not noise["clear"]
    lab.read(game="g", where="noise < 0.5")
    (fit,) = lab.sql("FROM skill_fits JOIN latest_runs USING (run_id)")
    assert fit["players"] == (people["noise"] < 0.5).sum()


def test_real_inattentive_people_make_depression_seem_to_go_with_a_trait(writer, tmp_path):
    lab, folder = playtell.open(writer.workspace.path), public_logs() / "reversal"
    columns = COLUMNS | {"player": "player", "chosen": "choice"}
    lab.import_logs(folder / "choices.csv", game="reversal", **columns)
    lab.import_logs(folder / "people.csv", game="reversal", player="player", people=True)
    game = {"game": planted.one_model(tmp_path), "preset": "quick", "to": "depression"}
    result = lab.relate(**game)
    assert by_trait(result)["beta"]["hi"] < 0
    assert "whom the model does not predict" in str(result)
    assert "failed_attention may account for this" in str(result)
    assert not any(row["clear"] for row in lab.relate(**game, where="failed_attention = 0"))
