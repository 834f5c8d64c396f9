"""Logs of attempts follow the same rules as logs of decisions."""

import pytest

import playtell
from infra.errors import PlaytellError
from tests.planted_attempts import COLUMNS

STORED = """SELECT player_id, seq, a.level, attempts, wins
            FROM attempts AS a JOIN sessions USING (session_id) ORDER BY player_id, seq"""


@pytest.fixture
def load(writer, tmp_path):
    def import_lines(*lines, name="log.csv", **mapping):
        (tmp_path / name).write_text("\n".join(lines))
        lab = playtell.open(writer.workspace.path)
        return str(lab.import_logs(tmp_path / name, game="saga", **mapping))

    return import_lines


def stored(writer):
    return [tuple(row.values()) for row in writer.workspace.rows(STORED)]


def test_retries_are_kept_and_a_file_that_comes_again_adds_only_its_new_rows(load, writer):
    lines = ["user,stage,cleared", "ann,1,no", "ann,1,no", "ann,1.0,Won", "bo,2,FAIL"]
    assert "Imported 4 attempts in 2 sessions of 2 players" in load(*lines, **COLUMNS)
    assert "Left out 4 already imported" in load(*lines, "ann,2,1", **COLUMNS)
    assert [row[2:] for row in stored(writer)] == [
        *[("1", 1, 0), ("1", 1, 0), ("1", 1, 1), ("2", 1, 1)],
        ("2", 1, 0),
    ]
    assert writer.workspace.rows("FROM decisions") == []


def test_a_late_row_goes_in_its_place_with_its_state(load, writer):
    header, mapping = "user,at,stage,cleared,lives", COLUMNS | {"time": "at", "state": "lives"}
    load(header, "ann,2026-01-01 10:00:07,a,1,5", "ann,2026-01-01 10:09:07,c,1,3", **mapping)
    load(header, "ann,2026-01-01 09:58:07,first,0,6", name="late.csv", **mapping)
    rows = writer.workspace.rows(
        "SELECT level, t_s, lives FROM attempts JOIN saga_log_state USING (session_id, seq) ORDER BY seq"
    )
    assert [tuple(row.values()) for row in rows] == [("first", 0, 6), ("a", 120, 5), ("c", 660, 3)]


@pytest.mark.parametrize(
    ("row", "counts", "cause"),
    [
        ("bo,1,3,1", False, "neither yes nor no. For a count of wins, give --attempts"),
        ("bo,1,,1", False, "no cleared"),
        ("bo,,1,1", False, "no stage"),
        ("bo,#DIV/0!,1,1", False, "names no level"),
        ("Total,1,1,4", True, "a row of totals"),
        ("bo,1,3,2", True, "cleared is more than tries"),
        ("bo,1,0,0", True, "tries '0' is not a whole number from 1"),
        ("bo,1,0.5,2", True, "cleared '0.5' is not a whole number"),
        ("bo,1,1,1.000", True, "tries '1.000' is not a whole number"),
    ],
)
def test_a_bad_row_stops_the_import_or_is_set_aside(load, writer, row, counts, cause):
    lines = "user,stage,cleared,tries", "ann,1,1,4", row
    mapping = COLUMNS | ({"attempts": "tries"} if counts else {})
    with pytest.raises(PlaytellError, match=cause):
        load(*lines, **mapping)
    assert stored(writer) == []
    assert "Left out 1 that are bad" in load(*lines, skip_bad=True, **mapping)
    assert stored(writer) == [("ann", 0, "1", 4 if counts else 1, 1)]


def test_the_same_file_cannot_gain_a_topic_in_silence(load, capsys):
    lines = "user,world,stage,cleared", "ann,ice,1,1", "ann,fire,1,0"
    load(*lines, **COLUMNS)
    with pytest.raises(PlaytellError, match=r"--topic.*--replace"):
        load(*lines, topic="world", **COLUMNS)
    load(*lines, topic="world", replace=True, **COLUMNS)
    assert "'1' is in several topics" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("lines", "suggested"),
    [
        (
            ["user_id,world,level_id,result", "a,ice,1,win", "a,ice,2,loss"],
            "--player user_id --level level_id --won result --topic world",
        ),
        (
            ["player,level,num_attempts,wins", "a,1,5,2", "a,2,1,0"],
            "--player player --level level --won wins --attempts num_attempts",
        ),
    ],
)
def test_a_log_of_attempts_is_recognised(load, lines, suggested):
    assert suggested in load(*lines)
