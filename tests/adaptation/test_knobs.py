"""Adaptation in games that have only a difficulty."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import playtell
from adaptation.knob import stored_knob
from adaptation.outcomes import SessionOutcome, load_histories
from infra.errors import PlaytellError
from sim.plugin.simulator import PlugIn
from tests.layout import read_report
from tests.support import copied, in_process, traces_of

QUIZ = Path(__file__).parents[1] / "plug_ins/quiz.py"
DIAL = """
TRAITS = {"skill": {"about": "errs less"}}
CHALLENGE = {"measure": "errors", "band": (4, 6)}

def play(traits, rng, log, difficulty=0.5):
    log.decision(0, "try", ["a", "b"], "a" if rng.random() < traits["skill"] else "b")
    return {"errors": 12 * difficulty - 4 * traits["skill"] + rng.normal()}
"""
LOG = (
    "--game quiz --player who --session day --difficulty knob --measure score --outcome end".split()
)


@pytest.fixture(scope="module")
def adapted(tmp_path_factory, blank_workspace, pool):
    workspace = copied(blank_workspace, tmp_path_factory.mktemp("quiz") / "w")
    in_process(workspace)("adapt", "--game", QUIZ, "--preset", "quick", "--players", 30)
    return workspace


def test_a_measure_that_falls_is_tuned_better_than_by_any_one_difficulty(adapted):
    (lead,) = adapted.rows("""FROM adaptation_differences
                              WHERE arm = 'best-fixed' AND baseline = 'inferred' AND tier IS NULL""")
    assert lead["flow_change_lo"] > 0.1
    given = adapted.rows(
        "SELECT difficulty FROM adaptation_arms WHERE arm = 'inferred' ORDER BY tier"
    )
    assert np.diff([row["difficulty"] for row in given]).min() > 0


@pytest.mark.drill
def test_the_loop_and_the_report_work_without_the_shooter(adapted, tmp_path):
    command = in_process(workspace := copied(adapted, tmp_path / "w"))
    assert "a staircase" in command("adapt", "--replay", "--game", QUIZ, "--preset", "quick")
    assert max(row["error"] for row in workspace.rows("FROM replay")) < 0.5  # quantiles, not units
    command("report")
    page, _ = read_report(workspace)
    assert re.findall(r"\b(ship|levels?|paper)\b", page) == []
    assert "20 to 28 score" in page
    assert "Against a staircase" in page


def test_outcomes_correct_a_wrong_profile_and_follow_a_jump(adapted):
    knob, believed, rng = (
        stored_knob(adapted, "quiz"),
        np.array([0.5, 0.5]),
        np.random.default_rng(0),
    )
    usual = knob.advise(believed)
    history, advised = [], [usual]
    for suits in [usual.difficulty + 0.15] * 12 + [usual.difficulty - 0.15] * 7:
        score = 24 + 45 * (suits - advised[-1].difficulty) + 2 * rng.normal()
        history.append(SessionOutcome(advised[-1].difficulty, score))
        advised.append(knob.advise(believed, history))
    assert advised[12].difficulty == pytest.approx(usual.difficulty + 0.15, abs=0.04)
    assert advised[19].difficulty == pytest.approx(usual.difficulty - 0.15, abs=0.05)
    assert advised[12].offset < -2 * advised[12].sd
    assert advised[12].sd < advised[1].sd < usual.sd


@pytest.mark.drill
def test_imported_outcomes_set_a_persons_next_difficulty_until_they_are_forgotten(
    adapted, tmp_path
):
    command = in_process(workspace := copied(adapted, tmp_path / "w"))
    rows = [
        "who,day,knob,score,end",
        "Acey,1,0.5,38,DONE",
        "Acey,2,0.6,35,DONE",
        "Lowe,1,0.5,24,OUT",
    ]
    (log := tmp_path / "log.csv").write_text("\n".join(rows))
    for _ in range(2):
        command("import", log, *LOG)
    assert len(workspace.rows("FROM imported_outcomes")) == 3
    project = playtell.open(workspace.path)
    ace, low, new = (project.next_difficulty("quiz", name) for name in ("Acey", "Lowe", "nobody"))
    assert low + 0.05 < new < ace - 0.15
    assert json.loads(command("generate", "--game", QUIZ, "--player", "Acey")) == {
        "difficulty": ace
    }
    assert project.next_difficulty(QUIZ, history=[(0.5, 38), (0.6, 35, "DONE")]) == ace
    command("forget", "Acey")
    assert project.next_difficulty("quiz", "Acey") == new
    assert traces_of(workspace, ["Acey"]) == []


@pytest.mark.drill
def test_a_persons_decisions_and_outcomes_come_from_one_log(adapted, tmp_path):
    command = in_process(workspace := copied(adapted, tmp_path / "w"))
    rows = [f"p,{day},0.5,{n},DONE,question,answer" for day in (1, 2) for n in range(38)]
    (log := tmp_path / "log.csv").write_text("\n".join(["who,day,knob,score,end,kind,did", *rows]))
    command("import", log, *LOG, "--kind", "kind", "--options", "answer,pass", "--chosen", "did")
    assert workspace.rows("SELECT value FROM outcomes WHERE player_id = 'p'") == [{"value": 37}] * 2
    command(
        "generate",
        "--game",
        QUIZ,
        "--player",
        "p",
        "--preset",
        "quick",
        "--output",
        tmp_path / "level.json",
    )
    level = PlugIn(QUIZ).level(str(tmp_path / "level.json"))
    assert level.difficulty == playtell.open(workspace.path).next_difficulty("quiz", "p") > 0.6


def test_outcomes_are_ordered_by_a_count_and_none_is_dropped_or_replaced_unsaid(adapted, tmp_path):
    command = in_process(workspace := copied(adapted, tmp_path / "w"))
    (log := tmp_path / "log.csv").write_text(
        "who,day,knob,score,end,n\np,b,0.4,9,out,2\np,a,0.5,9,,1\np,c,,9,,3"
    )
    assert "lack of a difficulty, or of both measure and outcome: 1." in command(
        "import", log, *LOG, "--time", "n"
    )
    assert workspace.rows(
        "SELECT difficulty FROM outcomes WHERE player_id = 'p' ORDER BY position"
    ) == [{"difficulty": 0.5}, {"difficulty": 0.4}]
    assert [one.lost for one in load_histories(workspace, "quiz")["p"]] == [False, True]
    log.write_text("who,day,knob,score,end,n\np,a,0.5,30,,1")
    assert "this replaces, for the same player and session: 1." in command("import", log, *LOG)


def test_a_difficulty_outside_the_knob_is_a_bad_row(writer, tmp_path):
    (log := tmp_path / "log.csv").write_text("who,day,knob,score,end\np,1,0.5,9,DONE\np,2,7,9,DONE")
    with pytest.raises(PlaytellError, match=r"line 3.*from 0 to 1"):
        in_process(writer.workspace)("import", log, *LOG)


@pytest.mark.drill
def test_a_server_gets_a_first_difficulty_without_ray(tmp_path):
    (game := tmp_path / "dial.py").write_text(DIAL)
    server = """if 1:
        import sys, playtell
        project = playtell.open(sys.argv[1])
        print(project.next_difficulty(sys.argv[2]), project.next_difficulty("dial", "p", [(0.58, 9)] * 3))
        assert "ray" not in sys.modules"""
    printed = subprocess.check_output([sys.executable, "-c", server, tmp_path / "w", game])
    first, later = map(float, printed.split())
    assert first == pytest.approx(7 / 12, abs=0.03)
    assert later < first - 0.2


@pytest.mark.parametrize("session", [(2, 5), (0.5,), 0.5, (0.5, "many"), (0.5, float("inf"))])
def test_a_bad_history_is_refused(adapted, session):
    with pytest.raises(PlaytellError, match="Each session of history"):
        playtell.open(adapted.path).next_difficulty("quiz", history=[session])


def test_an_outcome_that_the_game_does_not_have_is_refused(adapted, tmp_path):
    workspace = copied(adapted, tmp_path / "w")

    def after(ending):
        return playtell.open(workspace.path).next_difficulty("quiz", history=[(0.5, 24, ending)])

    assert after("out") == after("OUT") < after("DONE") == after(None)
    for unknown in ("OUTT", "QUIT"):
        with pytest.raises(PlaytellError, match=f"outcome '{unknown}'.*quiz has done, out"):
            after(unknown)
    (log := tmp_path / "log.csv").write_text("who,day,knob,score,end\np,1,0.5,9,QUIT")
    in_process(workspace)("import", log, *LOG)
    assert after("QUIT") == after("DONE")


def test_an_import_names_the_outcomes_that_the_game_never_gave_until_they_are_mended(
    adapted, tmp_path
):
    command, log = in_process(copied(adapted, tmp_path / "w")), tmp_path / "log.csv"

    def said_on_importing(*endings):
        rows = (f"p,{day},0.5,9,{ending}" for day, ending in enumerate(endings))
        log.write_text("\n".join(["who,day,knob,score,end", *rows]))
        return " ".join(command("import", log, *LOG, stderr=True).split())

    said = said_on_importing("done", "Out", "OUTT", "")
    assert "has ended as 'OUTT' (1). These count as not lost" in said
    assert "has ended as" not in said_on_importing("done", "Out", "OUT", "")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("12 * difficulty", "7", "difficulty does nothing to errors"),
        ("(4, 6)", "(40, 60)", "band 40 to 60 is out of reach"),
        ("(4, 6)", "(6, 4)", "low the smaller"),
        ('"measure": "errors"', '"measure": "wounds"', "not among the measures"),
        (", difficulty=0.5", "", "needs play"),
    ],
)
def test_a_challenge_that_cannot_be_met_says_why(writer, tmp_path, old, new, message):
    (game := tmp_path / "dial.py").write_text(DIAL.replace(old, new))
    with pytest.raises(PlaytellError, match=message):
        playtell.open(writer.workspace.path).next_difficulty(game)
