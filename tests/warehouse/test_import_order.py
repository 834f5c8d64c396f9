"""No row of a log is lost, doubled or misplaced, however it is cut into files."""

import random
from pathlib import Path

import pytest

import playtell
from infra.errors import PlaytellError
from tests import cut_logs

LOGS = Path(__file__).parents[1] / "fixtures/logs/order"
PICKS = {"game": "g", "options": "a,b", "chosen": "choice"}
TRUE_ORDER = "aabbabaaabba"


@pytest.fixture
def lab(writer):
    return playtell.open(writer.workspace.path)


@pytest.fixture
def load(lab, tmp_path):
    """Writes a file of rows that are parted by spaces, and imports it."""

    def run(name, rows, **options):
        (path := tmp_path / name).write_text(rows.replace(" ", "\n"))
        return lab.import_logs(path, **PICKS | {"player": "p"} | options)

    return run


def choices(lab, player="u1"):
    rows = lab.sql(f"""SELECT chosen FROM decisions JOIN sessions USING (session_id)
                       JOIN imported_sessions USING (session_id)
                       WHERE player_id = '{player}' ORDER BY started_at, position, seq""")
    return "".join(row["chosen"] for row in rows)


@pytest.mark.parametrize(
    "seed",  # the first of them take each kind of clock once
    [
        pytest.param(n, marks=() if n < len(cut_logs.CLOCKS) else pytest.mark.drill)
        for n in range(21)
    ],
)
def test_a_log_in_pieces_commits_as_it_would_whole_or_stops(lab, tmp_path, seed):
    whole, pieces = cut_logs.in_pieces(lab, tmp_path, seed)
    if isinstance(pieces, str):
        assert "--repeats" in pieces or "--order" in pieces
    else:
        assert pieces == whole


def test_a_log_in_pieces_with_a_time_for_each_row_is_never_stopped(lab, tmp_path):
    """An importer that always stopped would pass the test above."""
    seed = list(cut_logs.CLOCKS).index("times")
    whole, pieces = cut_logs.in_pieces(lab, tmp_path, seed)
    assert pieces == whole


def test_daily_files_stop_where_they_may_repeat_and_all_commit_when_they_do_not(lab):
    first, *others = sorted((LOGS / "daily").iterdir())
    for _ in range(2):
        lab.import_logs(first, player="player", **PICKS)
    with pytest.raises(PlaytellError, match=r"day2\.csv, line 3.*may be a repeat"):
        lab.import_logs(others[0], player="player", **PICKS)
    for day in others:
        lab.import_logs(day, player="player", repeats="different", **PICKS)
    lab.import_logs(others[2], player="player", **PICKS)
    assert len(lab.sql("FROM decisions")) == 12


@pytest.mark.drill
def test_thirty_days_of_one_pick_for_fifty_players_all_commit(lab, tmp_path):
    rng = random.Random(0)
    days = [[rng.choice("ab") for _ in range(50)] for _ in range(30)]
    for number, picks in enumerate(days):
        rows = [{"p": f"u{n}", "choice": pick} for n, pick in enumerate(picks)]
        cut_logs.written(tmp_path / f"day{number}.csv", rows)
    for files in (tmp_path / "day?.csv", tmp_path / "day1?.csv", tmp_path / "day2?.csv"):
        lab.import_logs(files, player="p", repeats="different", **PICKS)
    assert len(lab.sql("FROM decisions")) == 1500
    assert choices(lab, "u7") == "".join(picks[7] for picks in days)


def test_a_file_that_is_written_over_is_not_taken_for_a_grown_one(load, lab):
    load("today.csv", "p,choice u1,a u1,b u1,a")
    with pytest.raises(PlaytellError, match="--repeats"):
        load("today.csv", "p,choice u1,b u1,a u1,a u1,b")
    with pytest.raises(PlaytellError, match="--time, --order or --key"):
        load("today.csv", "p,choice u1,b u1,a u1,a u1,b", repeats="same")
    load("today.csv", "p,choice u1,a u1,b u1,a u1,a")
    assert choices(lab) == "abaa"


@pytest.mark.parametrize("names", [("first", "second"), ("second", "first")])
def test_rows_from_two_servers_follow_their_times(lab, names):
    for name in names:
        lab.import_logs(LOGS / f"two_servers/{name}.csv", player="player", time="ts", **PICKS)
    assert choices(lab) == TRUE_ORDER
    assert [row["t_s"] for row in lab.sql("FROM decisions ORDER BY seq")] == list(range(0, 720, 60))


def test_a_late_row_moves_state_and_results_with_their_decisions_and_outdates_readings(load, lab):
    options = {"time": "t", "state": "hp", "result": "won"}
    load(
        "a.csv",
        "p,t,choice,hp,won " + " ".join(f"u1,{2 * n + 2},{'ab'[n > 5]},{n},{n}" for n in range(12)),
        **options,
    )
    lab.read(reader="tendencies", game="g")
    assert "put in their place" in str(load("b.csv", "p,t,choice,hp,won u1,3,b,99,99", **options))
    rows = lab.sql("""SELECT chosen, hp, won FROM decisions JOIN g_log_state USING (session_id, seq)
                      JOIN g_log_results USING (session_id, seq) ORDER BY seq LIMIT 3""")
    assert [tuple(row.values()) for row in rows] == [("a", 0, 0), ("b", 99, 99), ("a", 1, 1)]
    assert [row["experiment"] for row in lab.sql("FROM outdated_runs")] == ["tendencies"]


@pytest.mark.parametrize("name", ["newest_first.csv", "sorted_as_text.csv"])
@pytest.mark.parametrize("column", ["trial", "essai"])
def test_a_count_of_trials_in_another_order_is_named_and_can_be_followed(load, lab, name, column):
    rows = (LOGS / name).read_text().replace("trial", column)
    with pytest.raises(PlaytellError, match=f"--order {column} to follow"):
        load(name, rows, player="subject")
    load(name, rows, player="subject", order=column)
    assert choices(lab) == TRUE_ORDER
    load(name, rows, player="subject", order="rows", replace=True)
    assert choices(lab) != TRUE_ORDER


def test_a_count_that_starts_again_in_each_block_is_left_alone_and_never_mixes_them(load, lab):
    blocks = "p,trial,choice,rt u1,1,a,.5 u1,2,a,.6 u1,3,a,.7 u1,1,b,.1 u1,2,b,.9 u1,3,b,.4"
    with pytest.raises(PlaytellError, match=r"line 5.*mix its blocks"):
        load("log.csv", blocks, order="trial")
    load("log.csv", blocks)
    assert choices(lab) == "aaabbb"


def test_days_that_each_count_from_one_follow_each_other(load, lab):
    load("1.csv", "p,trial,choice u1,1,a u1,2,a", order="trial")
    with pytest.raises(PlaytellError, match="order is unknown"):
        load("2.csv", "p,trial,choice u1,2,b u1,1,b", order="trial")
    load("2.csv", "p,trial,choice u1,2,a u1,1,b", order="trial", repeats="different")
    load("3.csv", "p,trial,choice u1,1,b u1,2,b", order="trial", repeats="different")
    assert choices(lab) == "aababb"


def test_a_newest_first_export_keeps_the_order_of_its_sessions_and_its_ties(load, lab):
    load(
        "log.csv",
        "p,run,t,choice u1,y,2,a u1,y,1,a u1,x,2,b u1,x,2,a u1,x,1,b",
        session="run",
        time="t",
    )
    assert choices(lab) == "babaa"


@pytest.mark.parametrize("has_headers", [True, False])
def test_saves_that_append_all_trials_so_far_stop_and_then_commit_once(load, lab, has_headers):
    header, *rows = (LOGS / "appended_saves.csv").read_text().splitlines()
    log = " ".join([header, *(row for row in rows if has_headers or row != header)])
    options = {"player": "subject", "options": "0,1,2"}
    with pytest.raises(PlaytellError, match="may be a repeat"):
        load("log.csv", log, **options)
    load("log.csv", log, repeats="same", **options)
    assert len(lab.sql("FROM decisions")) == 8


def test_a_newest_first_log_of_blocks_follows_the_column_of_blocks(load, lab):
    rows = "p,block,trial,choice u1,2,2,b u1,2,1,a u1,1,2,a u1,1,1,a"
    with pytest.raises(PlaytellError, match="--order with the column of blocks"):
        load("log.csv", rows, order="trial")
    load("log.csv", rows, order="block")
    assert choices(lab) == "aaab"


@pytest.mark.parametrize("name", ["ts", "Created_At"])
@pytest.mark.parametrize("stem", ["2026-03-01T10:00:0", "177235920", "177235920000"])
def test_unmapped_times_that_go_back_are_named_and_can_be_followed(load, lab, name, stem):
    rows = f"p,{name},choice u1,{stem}3,b u1,{stem}2,a u1,{stem}1,a"
    with pytest.raises(PlaytellError, match=f"line 3.*\n.*--time {name.lower()} to follow"):
        load("log.csv", rows)
    load("log.csv", rows, time=name)
    assert choices(lab) == "aab"
    load("log.csv", rows, order="rows", replace=True)
    assert choices(lab) == "baa"


def test_durations_and_the_times_of_other_sessions_do_not_stop_an_import(load, lab):
    load("log.csv", "p,time,date,choice u1,900,2026-03-02,a u1,300,2026-03-02,b u2,5,2026-03-01,a")
    assert choices(lab) == "ab"


def test_a_row_that_is_exported_again_with_another_cell_stops_and_can_commit_once(load, lab):
    first = "p,at,choice,exported u1,2026-03-01T10:00:01,a,1 u1,2026-03-01T10:00:02,b,1"
    second = "p,at,choice,exported u1,2026-03-01T10:00:02,b,2 u1,2026-03-01T10:00:03,a,2"
    load("1.csv", first, time="at")
    with pytest.raises(PlaytellError, match="EXCLUDE"):
        load("2.csv", second, time="at")
    options = {"time": "at", "query": "SELECT * EXCLUDE (exported) FROM log"}
    load("1.csv", first, replace=True, **options)
    load("2.csv", second, **options)
    assert choices(lab) == "aba"
