import json

import pytest

from adaptation import loop as replay
from flows.profiling import profile_of
from infra.errors import PlaytellError
from sim.contract import Session
from sim.shooter.level import Level, load_level
from tests.support import fingerprints

READ_AND_MADE_FOR = """
    SELECT r.reader_id AS "by", count(*) AS n, max(abs(profile[trait] - estimate)) AS most
    FROM arm_sessions AS a JOIN (SELECT level, profile FROM generated_levels) USING (level)
    JOIN (FROM readings JOIN sessions USING (session_id)) AS r USING (run_id, player_id)
    WHERE arm = 'inferred' AND r.level = 'standard' GROUP BY 1"""


def test_every_arm_has_the_same_players_and_seeds_and_inferred_plays_what_was_read(after):
    workspace = after("adaptation")
    rows = workspace.rows
    (cells,) = rows(
        "SELECT count(*) AS n, min(n) AS players, min(reader_id) AS by FROM adaptation_arms"
    )
    assert cells == {"n": 40, "players": 4, "by": "posterior"}
    assert (
        rows("""SELECT DISTINCT count(DISTINCT arm) AS arms, count(DISTINCT seed) AS seeds
        FROM run_sessions JOIN sessions USING (session_id) WHERE split = 'arms' GROUP BY player_id""")
        == [{"arms": 8, "seeds": 1}]
    )
    assert rows(READ_AND_MADE_FOR) == [
        {"by": "posterior", "n": 80, "most": pytest.approx(0, abs=0.0005)}
    ]
    given = rows("SELECT difficulty FROM adaptation_arms WHERE arm = 'truth' ORDER BY tier")
    assert given[0]["difficulty"] < given[2]["difficulty"] < given[4]["difficulty"]


@pytest.mark.drill
def test_training_levels_are_not_those_that_the_reader_is_tested_on(after):
    workspace = after("transfer") and after("diagnostics")
    shared = """SELECT count(DISTINCT split) AS splits FROM run_sessions JOIN sessions USING (session_id)
        WHERE split IN ('train', 'held-out', 'generated') AND level NOT SIMILAR TO '(standard|probe).*'
        GROUP BY level HAVING bool_or(split = 'train')"""
    assert {row["splits"] for row in workspace.rows(shared)} == {1}
    (alarm,) = workspace.rows("SELECT rang FROM alarms WHERE split = 'idle'")
    assert alarm["rang"] > 0.8


@pytest.mark.drill
def test_a_stopped_replay_loop_goes_on_from_its_last_round(workspace, make_lab, monkeypatch):
    lab, committed = make_lab(), replay.commit_round
    replay.replay(lab)

    def stop_in_round_two(lab, run, number, *rest):
        if number == 2:
            raise KeyboardInterrupt
        committed(lab, run, number, *rest)

    monkeypatch.setattr(replay, "commit_round", stop_in_round_two)
    with pytest.raises(KeyboardInterrupt):
        replay.replay(lab, rounds=3)
    monkeypatch.undo()
    before = fingerprints(workspace, ["sessions"])
    run = replay.replay(lab, rounds=3)
    sql = "SELECT arm, tier, round, round(error, 9) FROM replay WHERE run_id {} ? AND round <= 2 ORDER BY ALL"
    assert workspace.rows(sql.format("="), [run]) == workspace.rows(sql.format("<>"), [run]) != []
    added = fingerprints(workspace, ["sessions"])[0]["count_star()"] - before[0]["count_star()"]
    assert added == 3 * 11  # the last round of each arm
    assert workspace.rows("SELECT DISTINCT status FROM runs") == [{"status": "finished"}]


def test_a_profile_narrows_with_play_and_says_what_was_not_observed(workspace, make_lab):
    lab, traits = make_lab(), dict.fromkeys(("dodge", "collector", "aggression", "skill"), 0.6)
    bare = Level(name="bare", cap_s=1.5, waves=[{"t_s": 0, "kind": "warden", "x": 30}])

    def after(level, *seeds):
        lab.play("play", [Session(level, "heuristic", traits, seed, "O'Neil") for seed in seeds])
        return {row["trait"]: row for row in profile_of(lab, "O'Neil", 0.1)[0]}

    first = after(bare, 0)["collector"]
    assert (first["estimate"], first["evidence"]) == (None, "not observed")
    one, five = after(lab.level(), 1)["collector"], after(lab.level(), 2, 3, 4, 5)["collector"]
    assert (one["sessions"], five["sessions"]) == (1, 5)
    assert five["hi"] - five["lo"] < 0.75 * (one["hi"] - one["lo"])
    assert five["seconds_needed"] <= one["seconds_needed"] > 0
    assert one["evidence"].startswith("took ")
    with pytest.raises(PlaytellError, match="no sessions"):
        profile_of(lab, "nobody", 0.1)


@pytest.mark.drill
def test_a_level_is_generated_from_any_source_and_can_be_played(workspace, command, tmp_path):
    (session,) = workspace.rows(
        "FROM sessions WHERE level = 'standard' AND regime IS NULL ORDER BY session_id LIMIT 1"
    )
    printed = command("profile", session["player_id"], "--format", "json")
    assert [row["trait"] for row in json.loads(printed)] == [
        "dodge",
        "collector",
        "aggression",
        "skill",
    ]
    assert " orbs and " in command("profile", session["player_id"])
    (tmp_path / "profile.json").write_text(printed)
    sources = {
        "profile": tmp_path / "profile.json",
        "player": session["player_id"],
        "session": session["session_id"],
    }
    for name, value in sources.items():
        command("generate", f"--{name}", value, "--output", tmp_path / f"{name}.level")
    player, same = (load_level(str(tmp_path / f"{name}.level")) for name in ("player", "session"))
    assert player == same
    command("simulate", "--players", 3, "--level", tmp_path / "player.level")
    assert len(workspace.rows("FROM sessions WHERE level = ?", [player.key])) == 3


@pytest.mark.drill
def test_levels_are_made_from_what_the_chosen_reader_read(workspace, command):
    command("adapt", "--preset", "quick", "--reader", "linreg", "--players", 1)
    assert workspace.rows(READ_AND_MADE_FOR) == [
        {"by": "linreg", "n": 20, "most": pytest.approx(0, abs=0.0005)}
    ]
