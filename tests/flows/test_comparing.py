from pathlib import Path
from runpy import run_path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import playtell
from infra.errors import PlaytellError
from sim.plugin.recording import Recorder


@pytest.fixture
def shop(writer):
    rng, rows = np.random.default_rng(0), []
    for who in range(30):
        rate = 0.97 if who == 0 else rng.uniform(0.3, 0.6)
        for day in range(1, 7):
            today = np.clip(rate + rng.normal(0.1 * (day > 2), 0.12), 0, 1)
            rows += [
                (who, day, f"2026-03-0{day} 10:00:{n:02}", "xy"[who % 3 > 0], rng.random() < today)
                for n in range(40)
            ]
    frame, lab = (
        pd.DataFrame(rows, columns=["who", "day", "at", "team", "took"]),
        playtell.open(writer.workspace.path),
    )
    lab.import_logs(
        frame,
        game="g",
        player="who",
        session="day",
        time="at",
        state="team",
        offer="buy",
        picked="took",
    )
    return lab, frame


def bought(result):
    return next(row for row in result if row["option"] == "buy")


def test_periods_and_groups_match_scipy(shop):
    lab, frame = shop
    rates = frame.groupby([frame.day > 2, "who"]).took.mean()
    teams = frame.groupby(["team", "who"]).took.mean()
    for options, design, test in (
        ({"at": "2026-03-03"}, "paired", stats.ttest_rel(rates[True], rates[False])),
        ({"by": "team"}, "groups", stats.ttest_ind(teams["y"], teams["x"], equal_var=False)),
    ):
        row = bought(lab.compare(game="g", **options))
        assert (row["design"], row["players"], row["changed"]) == (design, 30, design == "paired")
        assert (row["change_lo"], row["change_hi"]) == pytest.approx(
            test.confidence_interval(), abs=0.002
        )
        assert row["p"] == pytest.approx(test.pvalue, rel=0.03)
    row = bought(lab.compare(game="g", by="session", sides="6,1"))
    assert row["change"] == pytest.approx(
        frame[frame.day == 1].took.mean() - frame[frame.day == 6].took.mean()
    )


def test_halves_go_by_time_whatever_the_order_of_import_and_a_zone_counts(writer):
    lab = playtell.open(writer.workspace.path)
    for day, took in (("05", True), ("01", False)):
        rows = [(who, f"2026-03-{day} 10:00:{n:02}", took) for who in range(6) for n in range(9)]
        lab.import_logs(
            pd.DataFrame(rows, columns=["who", "at", "took"]),
            game="g",
            player="who",
            time="at",
            offer="buy",
            picked="took",
        )
    assert (
        bought(lab.compare(game="g"))["change"]
        == bought(lab.compare(game="g", at="2026-03-05T18:00+09:00"))["change"]
        == 1
    )


def test_a_profile_leads_with_what_stands_out(shop):
    first = str(shop[0].profile("0")).splitlines()[0]
    took = shop[1].query("who == 0").took
    assert "“buy”" in first
    assert f"{took.sum()} of {len(took)}" in first


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "weather"}, "one of: time, regime, session, team"),
        ({"at": "spring"}, "a date such as"),
        ({"at": "2020-01-01"}, "No decision is before 2020"),
        ({"by": "team", "sides": "x,z"}, "a team of 'z'"),
        ({"by": "regime"}, "nothing to compare"),
    ],
)
def test_a_comparison_that_cannot_be_made_says_why(shop, options, message):
    with pytest.raises(PlaytellError, match=message):
        shop[0].compare(game="g", **options)


@pytest.mark.drill
def test_a_trait_that_changed_is_found(writer, pool):
    game, lab = (
        Path(__file__).parents[2] / "examples/dungeon.py",
        playtell.open(writer.workspace.path),
    )
    rng, rows, play = np.random.default_rng(0), [], run_path(game)["play"]
    for who in range(40):
        traits = dict(zip(("greed", "courage", "curiosity"), rng.uniform(0.2, 0.6, 3), strict=True))
        for day in range(4):
            play(
                traits | {"greed": traits["greed"] + 0.25 * (day > 1)},
                rng,
                log := Recorder(source=None),
            )
            rows += [
                (who, day, kind, list(offered), chosen)
                for _, kind, offered, chosen, *_ in log.decisions
            ]
    frame = pd.DataFrame(rows, columns=["who", "day", "kind", "offered", "chosen"])
    lab.import_logs(
        frame,
        game="dungeon",
        player="who",
        session="day",
        kind="kind",
        offered="offered",
        chosen="chosen",
    )
    lab.read(game=game, reader="featreg", logs=True, preset="quick")
    assert {
        row["trait"]: row["changed"] for row in lab.compare(game="dungeon") if row["trait"]
    } == {
        "greed": True,
        "courage": False,
        "curiosity": False,
    }
