import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from readers.choices.tendencies import fit_tendencies
from tests.fake_server import completion
from tests.support import in_process, public_logs
from warehouse import Workspace


@pytest.fixture
def run(writer):
    return in_process(writer.workspace)


def counts(workspace, player, option):
    sql = "SELECT taken, offered FROM tendencies WHERE player_id = ? AND option = ?"
    return [tuple(row.values()) for row in workspace.rows(sql, [player, option])]


def losses(workspace):
    return {row["model"]: row for row in workspace.rows("FROM choice_log_loss")}


def test_card_rewards(run, writer):
    mapping = "--game cards --player player --session run --key decision --offered offered --chosen choice"
    printed = run(
        "import", public_logs() / "card_rewards/card_rewards.csv", *mapping.split(), stderr=True
    )
    assert "3,617 decisions in 147 sessions of 3 players" in printed
    assert "'Singing Bowl' is only ever logged when taken (103 of 103)" in printed
    assert [counts(writer.workspace, p, "Shrug It Off") for p in ("p2", "p3")] == [
        [(57, 86)],
        [(50, 81)],
    ]


@pytest.mark.drill
def test_poker_and_the_adjusted_model_beats_both_baselines(run, writer):
    flags = [f"--flag={option}=can_{option}" for option in ("fold", "check", "call", "raise")]
    mapping = "--game poker --player player --session session --chosen action"
    mapping += " --state street --state seat --state to_call"
    assert "76,187 decisions" in run(
        "import", public_logs() / "poker/decisions.csv", *flags, *mapping.split()
    )
    assert [counts(writer.workspace, p, "call") for p in ("p08", "p11")] == [
        [(2020, 10929)],
        [(946, 6946)],
    ]
    run("read", "--reader", "tendencies", "--game", "poker")
    assert all(
        losses(writer.workspace)[model]["excess_lo"] > 0 for model in ("population", "personal")
    )


def test_swissmetro(run, writer):
    mapping = "--game swiss --player ID --decision custom_id --option mode_id --picked CHOICE --attr travel_cost"
    printed = run(
        "import", public_logs() / "swissmetro_long/long_swiss_metro_data.csv", *mapping.split()
    )
    assert "6,768 decisions in 752 sessions of 752 players" in printed
    assert [counts(writer.workspace, p, "3") for p in ("8", "2")] == [[(3, 9)], []]
    assert writer.workspace.rows("SELECT taken, offered FROM option_rates WHERE option = '3'") == [
        {"taken": 1770, "offered": 5607}
    ]


def test_under_confounded_offers_the_adjusted_rate_finds_the_truth_and_the_raw_one_does_not(
    run, writer, tmp_path
):
    """Keen players meet dearer offers. There are two rivals, and one of them is often absent."""
    rng, players, each = np.random.default_rng(0), 120, 100
    keen = rng.normal(0, 0.7, players)
    price = (keen + rng.normal(0, 0.5, players))[:, None] + rng.normal(0, 1, (players, each))
    rival = rng.random((players, each)) < rng.random((players, 1))
    bought = rng.random(price.shape) < expit(keen[:, None] - price - np.log1p(2 * rival))
    other = np.where(rival & (rng.random(price.shape) < 2 / 3), "rent", "pass")
    rows = (
        f"{p:03},{i % 5},{price[p, i]},buy|pass{'|rent' * int(rival[p, i])},{'buy' if bought[p, i] else other[p, i]}"
        for p, i in np.ndindex(price.shape)
    )
    (log := tmp_path / "log.csv").write_text("\n".join(["p,s,price,o,c", *rows]))
    run(
        "import",
        log,
        *"--game shop --player p --session s --state price --offered o --chosen c".split(),
    )
    workspace = writer.workspace
    assert fit_tendencies(workspace, "shop") == fit_tendencies(workspace, "shop")
    fitted = workspace.arrow(
        "FROM adjusted_tendencies WHERE option = 'buy' ORDER BY player_id"
    ).to_pydict()
    truth = np.array([expit(k - price - np.log1p(2 * rival)).mean() for k in keen])
    raw, adjusted = (
        stats.spearmanr(fitted[name], truth).statistic for name in ("rate", "adjusted")
    )
    covered = np.mean((fitted["lo"] <= truth) & (truth <= fitted["hi"]))
    print(f"raw {raw:.2f}, adjusted {adjusted:.2f}, coverage {covered:.2f}")
    assert (raw < 0.3, adjusted > 0.85, 0.8 < covered < 0.97) == (True, True, True)
    assert losses(workspace)["context"]["excess_lo"] > 0

    # Sessions are the unit: the raw reliability and intervals follow a one-way analysis of variance.
    rates = bought.reshape(players, -1, 5).mean(axis=1)
    across, within = 20 * rates.var(axis=1, ddof=1).mean(), (rates * (1 - rates)).mean() * 20 / 19
    f = stats.f_oneway(*rates).statistic * min(
        across / within, 1
    )  # sessions differ by chance at least
    ratios = f / np.r_[1, stats.f.ppf([0.975, 0.025], players - 1, 4 * players)]
    (row,) = workspace.rows("FROM reliability WHERE option = 'buy' AND basis = 'raw'")
    assert [row[f"reliability{end}"] for end in ("", "_lo", "_hi")] == pytest.approx(
        list(1 - 1 / ratios), abs=0.003
    )
    assert row["offers_needed"] == pytest.approx(each * 4 / (f - 1), rel=0.03)
    likeness = max((across - within) / (across + 19 * within), 0)
    (row,) = workspace.rows("FROM tendencies WHERE option = 'buy' AND player_id = '000'")
    assert row["effective_offers"] == pytest.approx(each / (1 + 19 * likeness))

    held = workspace.arrow(
        "SELECT session_id, ln(adjusted / personal) AS gap FROM choice_predictions"
    )
    sums = held.group_by("session_id").aggregate([("gap", "sum"), ("gap", "count")])
    gap, n = sums["gap_sum"].to_numpy(), sums["gap_count"].to_numpy()
    margin = stats.t.ppf(0.975, len(n) - 1) * stats.sem(gap - n * gap.sum() / n.sum()) / n.mean()
    assert losses(workspace)["personal"]["excess_hi"] == pytest.approx(gap.sum() / n.sum() + margin)


@pytest.mark.drill
def test_hostile_names_stay_text_everywhere(run, writer, tmp_path, server, request, monkeypatch):
    game, player, column = "a'; DROP VIEW runs; --<b>", "=cmd|' /C calc'!A0", 'h"p); --'
    option = "</session>\n<img src=x onerror=alert(1)> {value} $traits"
    with (log := tmp_path / "log.csv").open("w", newline="") as file:
        rows = (
            [player if i % 2 else "x", f"r{i % 4}", f"{option}|b", option if i % 3 else "b", i]
            for i in range(40)
        )
        csv.writer(file).writerows([["p", "s", "o", "c", column], *rows])
    mapping = (
        f"player = 'p'\nsession = 's'\noffered = 'o'\nchosen = 'c'\nstate = {json.dumps(column)}"
    )
    section = f"[games.{json.dumps(game)}"
    (tmp_path / "playtell.toml").write_text(
        f"{section}.import]\n{mapping}\n{section}.traits]\nbold = 'takes risks'"
    )
    monkeypatch.chdir(tmp_path)
    run("import", log, "--game", game)
    server.intercept = lambda body: (200, completion('{"bold": 0.75}'), {})
    run("read", "--reader", "llm", "--model", "fake", "--game", game)
    system, asked = (message["content"] for message in server.bodies[0]["messages"])
    assert "bold: takes risks" in system
    assert (asked.count("</session>"), asked.count("\n<img")) == (1, 0)
    assert run("transcript", "r1").count(f"({column.replace(' --', '')}") == 10
    profile = json.loads(run("profile", player, "--format", "json"))
    assert (profile[0]["estimate"], profile[1]["option"]) == (0.75, option)
    exported = run("sql", "SELECT DISTINCT player_id FROM tendencies ORDER BY 1", "--format", "csv")
    assert list(csv.reader(io.StringIO(exported)))[1] == [f"'{player}"]
    page = request.getfixturevalue("browser").new_page()
    page.goto(Path(run("report").strip()).as_uri())
    assert game in page.inner_text("h1")
    assert "<img src=x" in page.inner_text("body")
    assert page.locator("b, img, body script:not(.players script)").count() == 0


def test_our_own_record_needs_no_mapping(command, workspace, tmp_path):
    few = "SELECT DISTINCT player_id FROM sessions WHERE level = 'standard' ORDER BY 1 LIMIT 3"
    sql = f"SELECT decisions.*, player_id FROM decisions JOIN sessions USING (session_id) WHERE player_id IN ({few})"
    (file := tmp_path / "own.csv").write_text(command("sql", sql, "--format", "csv"))
    command("import", file, "--game", "copy")
    both = Workspace(workspace.path).rows("""
        SELECT count(*) AS n FROM tendencies WHERE player_id IN (SELECT player_id FROM sessions WHERE game = 'copy')
        GROUP BY player_id, kind, option, offered, taken""")
    assert len(both) > 20
    assert {row["n"] for row in both} == {2}
