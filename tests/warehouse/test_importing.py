import csv
import gzip
import json

import duckdb
import pytest
from scipy import stats

from infra.errors import PlaytellError
from tests.support import copied, some
from warehouse import Workspace
from warehouse.logs.importing import import_logs

CLEAN = """player,run,when,hp,cards,pick
007,r1,2026-03-14 10:00:00,80.5,café|b|c,café
007,r1,2026-03-14 10:00:30,70,b|c,c
007,r1,2026-03-14 10:00:30,70,b|c,c
7,r1,2026-03-15 09:00:00,1200.25,café|b,b
"""
LIST = {
    "player": "player",
    "session": "run",
    "time": "when",
    "state": ["hp"],
    "offered": "cards",
    "chosen": "pick",
}
STORED = """SELECT player_id, epoch(started_at) AS began, seq, t_s, offered, chosen, hp
            FROM decisions JOIN sessions USING (session_id) JOIN g_log_state USING (session_id, seq) ORDER BY ALL"""
EXPECTED = [
    ("007", 1773482400, 0, 0, ["café", "b", "c"], "café", 80.5),
    ("007", 1773482400, 1, 30, ["b", "c"], "c", 70),
    ("007", 1773482400, 2, 30, ["b", "c"], "c", 70),
    ("7", 1773565200, 0, 0, ["café", "b"], "b", 1200.25),
]


@pytest.fixture
def load(tmp_path, blank_workspace):
    path = copied(blank_workspace, tmp_path / "workspace").path

    def run(content, fields=LIST, game="g", **flags):
        (file := tmp_path / "log.dat").write_bytes(
            content.encode() if isinstance(content, str) else content
        )
        return import_logs(path, [str(file)], game, fields, **flags)

    run.rows = lambda sql: [tuple(row.values()) for row in Workspace(path).rows(sql)]
    run.path = path
    return run


def json_lines():
    rows = csv.DictReader(CLEAN.splitlines())
    return "\n\n".join(
        json.dumps(r | {"cards": r["cards"].split("|"), "hp": float(r["hp"])}) for r in rows
    )


SAVED = {
    "german excel": ("Export\n;;\n" + CLEAN.replace(",", ";").replace(".", ","))
    .replace("2026-03-14", "14.03.2026")
    .replace("2026-03-15", "15.03.2026")
    .replace("\n", "\r\n")
    .encode("cp1252"),
    "utf-16 tabs": CLEAN.replace(",", "\t").replace("player", " Player ").encode("utf-16"),
    "gzip, blank rows, zones": gzip.compress(
        ("\ufeff" + CLEAN)
        .replace("\n0", "\n,,,,,\n \n0")
        .replace(" 09:00:00", "T11:00:00+02:00")
        .encode()
    ),
    "american": CLEAN.replace("2026-03-14 10:00:00", "3/14/26 10:00 AM")
    .replace("2026-03-14", "3/14/2026")
    .replace("2026-03-15", "3/15/2026"),
    "json lines": json_lines(),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_reads_like_the_clean_one_and_is_the_same_rows(load, form):
    load(SAVED[form])
    assert load.rows(STORED) == EXPECTED
    assert load(CLEAN).counts["known"] == 4


def test_parquet_with_real_types_reads_the_same(load, tmp_path):
    (tmp_path / "clean.csv").write_text(CLEAN)
    typed = f"SELECT * REPLACE (string_split(cards, '|') AS cards) FROM '{tmp_path}/clean.csv'"
    duckdb.sql(typed).to_parquet(f"{tmp_path}/log.parquet")
    load(gzip.compress((tmp_path / "log.parquet").read_bytes()))
    assert load.rows(STORED) == EXPECTED


def test_a_grown_log_adds_only_its_new_rows(load):
    load("".join(CLEAN.splitlines(keepends=True)[:3]))
    counts = load(CLEAN).counts
    assert (counts["decisions"], counts["known"]) == (2, 2)
    assert load.rows(STORED) == EXPECTED
    files = set(load.path.rglob("*.parquet"))
    assert load(CLEAN).counts["decisions"] == 0
    assert set(load.path.rglob("*.parquet")) == files
    assert load.rows(
        "SELECT offered, taken FROM tendencies WHERE player_id = '007' AND option = 'c'"
    ) == [(3, 2)]


def test_overlapping_files_of_one_pattern_commit_once(load, tmp_path):
    (tmp_path / "a.csv").write_text("".join(CLEAN.splitlines(keepends=True)[:3]))
    (tmp_path / "b.csv").write_text(CLEAN)
    import_logs(load.path, [f"{tmp_path}/*.csv"], "g", LIST)
    assert load.rows(STORED) == EXPECTED


def test_rows_that_would_go_unrecognised_are_refused(load):
    load(CLEAN)
    with pytest.raises(PlaytellError, match="with --session run"):
        load(CLEAN, LIST | {"session": None})
    with pytest.raises(PlaytellError, match="differs by the column 'x'"):
        load(CLEAN.replace("\n", ",x\n"))


def test_a_changed_row_under_a_known_key_is_refused(load):
    keyed = {"player": "p", "key": "id", "offer": "buy", "picked": "took"}
    load("p,id,took\na,1,Yes\na,2,0\na,2,no\n", keyed)
    assert load.rows("SELECT offered, chosen FROM decisions ORDER BY seq") == [
        (["buy", "declined"], "buy"),
        (["buy", "declined"], "declined"),
    ]
    with pytest.raises(PlaytellError, match="line 3: this row has changed"):
        load("p,id,took\na,3,1\na,1,false\n", keyed)


LONG = {"player": "p", "decision": "d", "option": "o", "picked": "y", "attr": "cost"}
FLAGS = {"player": "p", "flag": {"a": "can a", "b": "can b"}, "chosen": "c"}


@pytest.mark.parametrize(
    ("content", "fields", "message"),
    [
        (
            'Title\n\np,can_a,can_b,c,n\n1,1,1,a,"two\nlines"\n\n2,1,0,b,\n',
            FLAGS,
            "line 7: 'b' was chosen but not",
        ),
        ("p,can_a,can_b,c\n1,maybe,1,b\n", FLAGS, "line 2: can_a 'maybe' is neither"),
        ("p,can_a,can_b,c\n,1,1,b\n", FLAGS, "line 2: no p"),
        ("p,can_a,can_b,c\n1,1,1,b,5\n", FLAGS, "line 2: more cells"),
        ("p,can_a,can_b,c\n1,1,1,b\n1,1", FLAGS, "line 3: the last line is cut"),
        ('p,can_a,can_b,c\n1,1,1,"b\n2,1,1,a\n', FLAGS, "line 2: a quote opens"),
        ("p,can_a,c\n1,1,a\n", FLAGS, "no column 'can_b'"),
        ("p,can_a,can_b,c\n", FLAGS, "no rows"),
        ("p,d,o,y,cost\n1,1,a,1,2\n1,1,b,1,3\n", LONG, "line 2: two picks"),
        ("p,d,o,y,cost\n1,1,a,0,2\n1,1,b,0,3\n", LONG, "no option is picked"),
        ('p,d,o,y,cost\n1,1,a,0,"1,200"\n1,1,b,1,3\n', LONG, "--decimal"),
        (
            CLEAN.replace("2026-03-14", "1/2/2026").replace("2026-03-15", "2/2/2026"),
            LIST,
            "day or the month",
        ),
        (CLEAN.replace("2026-03-15", "soon"), LIST, "line 5: when 'soon 09:00:00' is not a time"),
        (CLEAN.replace("café|b,", "|".join(map(str, range(1001))) + "|b,"), LIST, "1,000 options"),
        (gzip.compress(b"a,b\n" + b"x" * 5_000_000), LIST, "line 2: over the limit"),
        (json_lines() + "\n{oops", LIST, "line 8: not a JSON object"),
        (CLEAN, LIST | {"where": "nope > 1"}, "--where"),
        (CLEAN, LIST | {"picked": "pick"}, "one shape"),
        (b"", LIST, "empty"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_a_bad_log_is_refused_with_its_cause_and_makes_no_workspace(
    tmp_path, content, fields, message
):
    (file := tmp_path / "log").write_bytes(
        content.encode() if isinstance(content, str) else content
    )
    with pytest.raises(PlaytellError, match=message):
        import_logs(tmp_path / "workspace", [str(file)], "g", fields)
    assert not (tmp_path / "workspace").exists()


def test_missing_filtered_and_bad_rows_are_counted_and_the_rest_commits(load):
    log = "p,can_a,can_b,c,floor\n1,1,1,a,10\n1,1,1,?,10\n1,1,0,=b,10\n1,1,1,b,9\n"
    fields = FLAGS | {"missing": "?", "where": "Floor >= 10"}
    assert load(log, fields, skip_bad=True, dry_run=True).preview[0]["offered"] == ["a", "b"]
    assert load.rows("FROM decisions") == []
    outcome = load(log, fields, skip_bad=True)
    assert [outcome.counts[name] for name in ("decisions", "missing", "rejected")] == [1, 1, 1]
    (reject,) = csv.DictReader(outcome.rejects.read_text().splitlines())
    assert (reject["line"], reject["c"]) == ("4", "'=b")


def test_a_games_state_keeps_its_type_and_touches_no_other_game(load):
    load(CLEAN)
    load(CLEAN.replace("70", "full"), game="G")
    assert load.rows("SELECT DISTINCT typeof(hp) FROM g_log_state") == [("DOUBLE",)]
    with pytest.raises(PlaytellError, match="'full' is not a number, as in earlier"):
        load(CLEAN.replace("70", "full"))


def test_intervals_are_scipys(load):
    load(CLEAN)
    for offered, taken, *ends in some(load.rows("SELECT offered, taken, lo, hi FROM tendencies")):
        assert ends == pytest.approx(stats.binomtest(taken, offered).proportion_ci(0.9, "wilson"))


FIXED = {"player": "p", "options": "0, 1,left", "chosen": "c", "result": ["won"]}
RESULTS = "SELECT offered, chosen, won FROM decisions JOIN g_log_results USING (session_id, seq) ORDER BY seq"


def test_a_cell_that_is_the_same_number_as_a_fixed_option_is_that_option(load):
    load('p,c,won\na,1.0,1\na,"0,0",0\na,left,\na,01,1\n', FIXED)
    assert load.rows(RESULTS) == [
        (["0", "1", "left"], *row) for row in (("1", 1), ("0", 0), ("left", None), ("1", 1))
    ]
    with pytest.raises(PlaytellError, match=r"line 2: '2\.0' was chosen but not on offer"):
        load("p,c,won\nb,2.0,1\n", FIXED)


def test_a_long_logs_result_is_that_of_the_picked_row(load):
    fields = {"player": "p", "decision": "d", "option": "o", "picked": "x", "result": ["won"]}
    load("p,d,o,x,won\na,1,l,0,5\na,1,r,1,7\na,2,l,1,\na,2,r,0,\n", fields)
    assert load.rows(RESULTS) == [(["l", "r"], "r", 7), (["l", "r"], "l", None)]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"options": "a"}, "two or more"),
        ({"options": "a,b,a"}, "different"),
        ({"state": ["won"]}, "both a result"),
    ],
)
def test_fixed_options_and_results_are_checked(load, change, message):
    with pytest.raises(PlaytellError, match=message):
        load("p,c,won\na,a,1\n", FIXED | change)
