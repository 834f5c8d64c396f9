"""From a log of attempts to skill, difficulty and the next level."""

import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest
from scipy import stats
from sklearn.metrics import log_loss, roc_auc_score

import playtell
from infra.errors import PlaytellError
from tests import planted_attempts as planted
from tests.pages import watched_page
from tests.planted_attempts import COLUMNS
from tests.support import copied, traces_of
from warehouse import Workspace

SPIKE, LUCK, WALL = 12, 5, 20


def saga():
    difficulty = np.linspace(-1.5, 1, 30)
    difficulty[SPIKE] += 2
    difficulty[WALL] += 0.5
    return planted.saga(
        np.random.default_rng(0), 800, difficulty=difficulty, luck=[LUCK], walls=[WALL]
    )


@pytest.fixture(scope="session")
def fitted(run_folder, once, blank_workspace):
    def fit():
        lab = playtell.open(copied(blank_workspace, run_folder / "saga").path)
        lab.import_logs(saga().table("player-"), game="saga", **COLUMNS)
        lab.read(game="saga")

    once("saga", fit)
    return Workspace(run_folder / "saga")


@pytest.fixture
def lab(fitted, tmp_path):
    return playtell.open(copied(fitted, tmp_path / "workspace").path)


def import_rows(lab, player, history):
    rows = [{"user": player, "stage": level, "cleared": won} for level, won in history]
    lab.import_logs(pa.Table.from_pylist(rows), game="saga", **COLUMNS)


def test_only_the_planted_levels_are_marked(fitted):
    def marked(view, flag):
        return {row["level"] for row in fitted.rows(f"FROM {view} WHERE {flag}")}

    assert marked("level_difficulty", "is_spike") - {f"L{LUCK}"} == {f"L{SPIKE}"}
    assert marked("level_difficulty", "tells_little") == {f"L{LUCK}"}
    assert {f"L{WALL}"} <= marked("level_stops", "is_drop_off") <= {f"L{WALL}", f"L{SPIKE}"}
    in_order = fitted.rows("SELECT level FROM level_difficulty ORDER BY position")
    assert [row["level"] for row in in_order] == [f"L{n}" for n in range(30)]


def test_neither_a_testers_level_nor_a_replay_makes_finishers_seem_to_stop(lab):
    stops = "SELECT level, stopped FROM level_stops WHERE level <> 'L30' ORDER BY position"
    before, log = list(lab.sql(stops)), saga()
    finishers = log.player[(log.level == 29) & log.won]
    rows = [{"user": f"player-{n}", "stage": "L2", "cleared": 1} for n in finishers[1:]]
    rows.append({"user": f"player-{finishers[0]}", "stage": "L30", "cleared": 0})
    lab.import_logs(pa.Table.from_pylist(rows), game="saga", repeats="different", **COLUMNS)
    lab.read(game="saga")
    assert list(lab.sql(stops)) == before


def test_the_held_out_figures_are_scikit_learns(fitted):
    held_out = fitted.arrow("FROM attempt_predictions").to_pandas()
    assert held_out.player_id.nunique() == 160
    figures = {row["model"]: row for row in fitted.rows("FROM skill_log_loss")}
    for model, row in figures.items():
        chances = held_out[model.replace("-", "_")]
        assert row["log_loss"] == pytest.approx(log_loss(held_out.wins, chances))
        assert row["auc"] == pytest.approx(roc_auc_score(held_out.wins, chances))
    assert figures["win-rate"]["excess_lo"] > 0
    assert figures["elo"]["excess"] > 0
    for row in fitted.rows("FROM skill_calibration"):
        assert row["actual"] == pytest.approx(row["predicted"], abs=0.08)


def test_a_profile_is_the_end_of_the_history_and_follows_the_truth(fitted):
    rows = fitted.rows("""
        SELECT estimate, p.lo, arg_max(skill, seq) AS last, arg_max(h.lo, seq) AS last_lo, any_value(caution) AS caution
        FROM current_profiles AS p JOIN skill_history AS h USING (game, player_id)
        WHERE trait = 'skill' GROUP BY player_id, estimate, p.lo ORDER BY player_id[8:]::INT""")
    for row in rows:
        assert (row["last"], row["last_lo"]) == pytest.approx(
            (row["estimate"], row["lo"]), abs=1e-5
        )
        assert row["caution"] is None
    log = saga()
    assert stats.pearsonr([row["estimate"] for row in rows], log.skill[log.last_rows])[0] > 0.85


def test_history_counts_as_an_import_does_and_a_newcomer_costs_one_players_work(lab):
    history = [("L0", True), ("L1", False), ("L1", True), ("L2", True), ("L3", False)]
    told = lab.win_chance("saga", "ann", "L3", history)
    import_rows(lab, "ann", history[:3])
    assert lab.win_chance("saga", "ann", "L3", history[3:]) == pytest.approx(told)
    assert "skill" in str(lab.profile("ann"))
    counts = "SELECT (SELECT count(*) FROM skill_fits) AS fits, count(*) AS read FROM skill_tracks"
    assert list(lab.sql(counts)) == [{"fits": 1, "read": 801}]


def test_an_unknown_player_and_level_are_usable_at_once_and_a_new_level_is_then_fitted(lab):
    easy, new, hard = (lab.win_chance("saga", None, level) for level in ("L0", "new", f"L{SPIKE}"))
    assert easy > new > hard
    assert lab.win_chance("saga", None, "new", [("new", False)] * 4) < new - 0.2
    levels = [f"L{n}" for n in range(30)]
    for history in ([], [("L9", True)] * 8):
        chances = np.array([lab.win_chance("saga", "bo", level, history) for level in levels])
        nearest = levels[np.abs(chances - 0.7).argmin()]
        assert lab.next_level("saga", "bo", levels, 0.7, history) == nearest
    assert {lab.next_level("saga", f"bo{n}", [101, 102, 103]) for n in range(30)} == {101, 102, 103}

    import_rows(lab, "bo", [("new", False)])
    lab.read(game="saga")
    (row,) = lab.sql("FROM level_difficulty WHERE level = 'new'")
    assert 1.5 < row["hi"] - row["lo"] < 5


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda lab: lab.win_chance("sage", "a", "L1"), "There are attempts of saga"),
        (lambda lab: lab.win_chance("saga", "a", "L1", [("L1", "no")]), "won as True or False"),
        (lambda lab: lab.win_chance("saga", "a", "L1", ["L1"]), r"is \(level, won\)"),
        (lambda lab: lab.win_chance("saga", "a", "L1", 5), r"is \(level, won\)"),
        (lambda lab: lab.win_chance("saga", "a", None), "named by text or a number"),
        (lambda lab: lab.next_level("saga", "a", None), "at least one level"),
        (lambda lab: lab.next_level("saga", "a", []), "at least one level"),
        (lambda lab: lab.next_level("saga", "a", ["L1"], target=65), "between 0 and 1"),
        (lambda lab: lab.read(game="saga", reader="tendencies"), "--reader skill"),
    ],
)
def test_a_mistake_is_named(fitted, call, cause):
    with pytest.raises(PlaytellError, match=cause):
        call(playtell.open(fitted.path))


@pytest.mark.drill
def test_a_game_server_never_loads_ray(fitted):
    code = "import playtell, sys; playtell.open(sys.argv[1]).next_level('saga', 'a', ['L1'])"
    code += "; print('ray' in sys.modules)"
    assert (
        subprocess.check_output([sys.executable, "-c", code, fitted.path], text=True) == "False\n"
    )


def test_forgetting_erases_the_player_and_the_fit_and_the_next_call_fits_again(lab):
    before = lab.win_chance("saga", "player-3", "L9")
    lab.forget("player-799")
    assert traces_of(Workspace(lab.path), ["player-799"]) == []
    assert list(lab.sql("FROM level_difficulty")) == []
    assert lab.win_chance("saga", "player-3", "L9") == pytest.approx(before, abs=0.03)


@pytest.mark.parametrize("wins", [[1], [1, 1, 1, 1], [0, 0, 1, 0]])
def test_the_smallest_logs_get_wide_intervals_and_a_report(writer, wins):
    lab = playtell.open(writer.workspace.path)
    rows = [{"user": f"p{n % 2}", "stage": n // 2, "cleared": won} for n, won in enumerate(wins)]
    lab.import_logs(pa.Table.from_pylist(rows), game="saga", **COLUMNS)
    assert "How hard is each level?" in lab.report().read_text()
    widths = lab.sql(
        "SELECT hi - lo AS w FROM level_difficulty UNION SELECT hi - lo FROM current_profiles"
    )
    assert min(row["w"] for row in widths) > 2


def test_a_game_with_decisions_too_keeps_the_two_apart(lab):
    rng = np.random.default_rng(0)
    rows = [{"user": f"player-{n % 10}", "pick": "ab"[rng.integers(2)]} for n in range(300)]
    lab.import_logs(
        pa.Table.from_pylist(rows), game="saga", player="user", options="a,b", chosen="pick"
    )
    lab.read(game="saga", reader=["skill", "tendencies"])
    assert {row.get("trait") or row["option"] for row in lab.compare(game="saga")} == {
        "a",
        "b",
        "skill",
    }
    assert list(lab.sql("FROM current_profiles WHERE caution IS NOT NULL")) == []


def test_the_report_shows_the_levels_and_keeps_their_names_as_text(writer, browser):
    lab, name = playtell.open(writer.workspace.path), "<img src=x onerror=alert(1)>{0}"
    table = saga().table()
    levels = [name if level == f"L{SPIKE}" else level for level in table["stage"].to_pylist()]
    lab.import_logs(table.set_column(1, "stage", pa.array(levels)), game="saga", **COLUMNS)
    with watched_page(browser) as page:
        page.set_content(lab.report(player="p7").read_text())
        text = page.inner_text("body")
        assert page.locator("img").count() == 0
        assert page.locator(".plot h4").first.inner_text() == "p7"
    assert f"Difficulty spikes at “{name}”" in text
    for title in (
        "The difficulty curve",
        "Where players stop playing",
        "Do the chances come true?",
    ):
        assert title in text
