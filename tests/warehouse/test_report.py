import re

import numpy as np
import pyarrow as pa
import pytest

import playtell
from flows.experiments.recovery import recover
from flows.reporting import write_report
from infra.errors import PlaytellError
from tests.layout import read_report, watched
from tests.support import copied, public_logs, some
from tests.toys import Toy
from warehouse.report.wording.numbers import fill, number, with_interval

PIXELS = "[...document.querySelector('canvas').getContext('2d').getImageData(0, 0, 480, 720).data.filter((_, i) => i % 41 == 0)]"  # noqa: E501


@pytest.mark.drill
def test_a_whole_study_reads_anywhere_with_its_answers_first(study):
    words, queries = read_report(study.workspace)
    first = words[: words.index("The traits")]
    assert all(phrase in first for phrase in ("is a bot", "4 of 4", "best single difficulty"))
    assert "ρ" not in first
    assert (
        words.count("\nDo they act differently when they know") == 2
    )  # its link and its one section
    assert all(
        phrase in words
        for phrase in ("In a small maze", "learnt from 1,500 simulated", "is not this one")
    )
    for sql in queries:
        assert study.workspace.rows(sql)


@pytest.mark.drill
def test_a_replay_waits_to_be_started_by_keyboard(study, browser):
    page = watched(
        browser,
        (study.workspace.path / "report.html").as_uri(),
        problems := [],
        viewport={"width": 1280, "height": 800},
    )
    assert page.locator(".answer").last.bounding_box()["y"] < 600
    page.wait_for_function("() => document.querySelectorAll('.replay output')[1].value")
    assert len(set(page.evaluate(PIXELS))) > 50
    still = page.locator(".replay output").first.inner_text()
    page.wait_for_timeout(300)
    assert page.locator(".replay output").first.inner_text() == still
    page.locator(".replay button").first.press("Enter")
    page.wait_for_function(f"() => document.querySelector('.replay output').value != '{still}'")
    assert "The true value is" in page.inner_text(".player")
    assert problems == []


@pytest.mark.drill
def test_profile_takes_the_id_under_which_the_report_shows_a_bot(study, browser, tmp_path, pool):
    page = watched(browser, (study.workspace.path / "report.html").as_uri(), [])
    bot = page.locator(".player h3").first.inner_text()
    shown = float(page.locator(".player .value").first.inner_text().split()[0])
    profile = playtell.open(copied(study.workspace, tmp_path / "w").path).profile(bot)
    assert next(iter(profile))["estimate"] == pytest.approx(shown, abs=0.02)


@pytest.mark.drill
def test_the_studys_summary_is_in_whole_lines(study):
    answers = [line for line in study.stdout.splitlines() if "?" in line]
    assert "\\n" not in study.stdout
    assert all(line.endswith(".") for line in some(answers))


@pytest.mark.drill
def test_a_small_later_run_leaves_the_study_and_its_queries_as_they_were(study, tmp_path, pool):
    lab = playtell.open((workspace := copied(study.workspace, tmp_path / "w")).path)
    (sql,) = {one for one in read_report(workspace)[1] if "AS board" in one}
    before = workspace.rows(sql)
    lab.read(reader="gmm-hard", preset="quick", seed=60417, test=15)
    lab.adapt(preset="quick", players=1)
    lab.report()
    words, queries = read_report(workspace)
    assert (sql in queries, workspace.rows(sql)) == (True, [pytest.approx(row) for row in before])
    assert "A later but smaller run of recovery and adaptation is left out" in words


def test_names_stay_text_and_a_plug_ins_report_is_its_own(make_lab):
    trait = "$\\bad{$ '); </script><b>x</b> and a very long name that goes on" + "_and_on" * 6
    lab = make_lab(
        Toy("<img src=x>'", **{trait: lambda t, rng: t[trait] + rng.normal(0, 0.05)}), seed=60417
    )
    recover(lab, ["linreg"])
    write_report(lab.workspace)
    words, _ = read_report(lab.workspace)
    assert all(text in words for text in (trait, "<img src=x>'", "60417", "60 simulated sessions"))
    assert re.findall(r"\b(ship|levels?|paper)\b", words) == []


@pytest.fixture
def two_games(writer):
    """In each, one of the players with long ids likes one of two options whose names start alike."""
    lab, rng = playtell.open(writer.workspace.path), np.random.default_rng(0)
    options = np.array([f"Greatsword of the Eternal Night King +{n}" for n in range(3)])
    for game, players in (("shop", 6), ("tiny", 3)):
        who = np.arange(players).repeat(90)
        picks = np.where(
            (who < 2) & (rng.random(len(who)) < 0.6), who, rng.integers(0, 3, len(who))
        )
        rows = {
            "who": (76561198000000000 + who).astype(str),
            "day": np.arange(len(who)) % 6,
            "pick": options[picks.clip(0, 2)],
        }
        lab.import_logs(
            pa.table(rows), game=game, player="who", session="day", options=options, chosen="pick"
        )
    return lab


@pytest.mark.drill
def test_each_game_has_a_part_that_leads_with_who_stands_out(two_games):
    two_games.compare(game="shop")
    two_games.report()
    words, _ = read_report(two_games)
    for player in (0, 1):
        assert (
            f"7656119800000000{player} stands out in taking “Greatsword of the Eternal Night King +{player}”"
            in words
        )
    assert words.count("What play reveals in") == 4
    assert "that needs 5 players, and there are 3" in words
    rate = next(
        row
        for row in two_games.profile("76561198000000000", game="shop")
        if row["option"].endswith("0")
    )
    assert f"{rate['rate']:.0%} ({rate['taken']} of {rate['offered']})" in words


@pytest.mark.drill
def test_any_player_is_found_by_keyboard_and_a_named_one_is_included(
    two_games, monkeypatch, request
):
    monkeypatch.setattr("warehouse.report.sections.players._MOST_PEOPLE", 4)
    with pytest.raises(PlaytellError, match="Unknown player"):
        two_games.report(player="nobody")
    url = two_games.report(player="76561198000000005").as_uri()
    page = watched(request.getfixturevalue("browser"), url, problems := [])
    left, right = page.locator(".player").all()[:2]
    assert left.locator("h3").inner_text() == "76561198000000005"
    right.locator("input").fill("0004")
    assert "Nobody with that id" in right.inner_text()
    right.locator("input").fill("0002")
    right.locator("input").press("Enter")
    assert (right.locator("h3").inner_text(), problems) == ("76561198000000002", [])


def test_a_small_log_gets_no_verdict_that_was_not_tested_and_any_name_works(writer, request):
    lab, names = playtell.open(writer.workspace.path), ["bo`b", "constructor", "__proto__"]
    rows = pa.table({"who": np.repeat(names, 40), "pick": ["a"] * 60 + ["b"] * 60})
    lab.import_logs(rows, game="g", player="who", options=["a", "b"], chosen="pick")
    with pytest.raises(PlaytellError, match="--run or --player"):
        lab.report(run="any", player="bo`b")
    url = lab.report(player=names[1:]).as_uri()
    page = watched(request.getfixturevalue("browser"), url, problems := [])
    assert (page.locator(".player h3").all_inner_texts(), problems) == (names[1:], [])
    words = page.inner_text("body")
    assert all(phrase in words for phrase in ("stands out cannot be judged", "bo`b"))
    assert page.locator(".answer").count() == 0


@pytest.mark.drill
def test_the_card_log_leads_with_its_largest_difference(writer):
    lab = playtell.open(writer.workspace.path)
    log = public_logs() / "card_rewards/card_rewards.csv"
    lab.import_logs(
        log, game="cards", player="player", session="run", offered="offered", chosen="choice"
    )
    lab.report()
    assert "p3 stands out in taking “True Grit+1”" in read_report(writer.workspace)[0]


def test_numbers_are_written_for_people():
    assert [number(-0.001), number(-0.3, "+.0%"), number(60417, "d"), number(1234)] == [
        "0.00",
        "−30%",
        "60417",
        "1,234",
    ]
    assert fill(with_interval("x"), {"x": 0.5, "x_lo": None, "x_hi": None}) == "0.50"


def test_an_interval_that_excludes_zero_is_never_rounded_to_include_it():
    row = {"x": -0.013, "x_lo": -0.026, "x_hi": -0.0003}
    assert fill(with_interval("x", "+.3f"), row) == "−0.013 (−0.026 to −0.0003)"
    assert fill(with_interval("x"), row | {"x_hi": 0.0}) == "−0.01 (−0.03 to 0.00)"
