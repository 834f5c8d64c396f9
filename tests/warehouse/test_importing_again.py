"""Rows that come twice, logs that are redone, and bytes and sizes that are refused."""

import gzip
import zipfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import playtell
from infra.errors import PlaytellError
from warehouse.logs.files import loading

OFFERS = {"player": "p", "offer": "take", "picked": "took"}


def turns(seed, count=80):
    return [f"a,{took}" for took in np.random.default_rng(seed).integers(0, 2, count)]


@pytest.fixture
def load(writer, tmp_path):
    """Imports lists of rows under the header `p,took`, or bytes, as files. It gives the number of stored decisions."""
    lab = playtell.open(writer.workspace.path)

    def run(*files, **options):
        paths = [tmp_path / f"{i}.csv" for i in range(len(files))]
        for path, rows in zip(paths, files, strict=True):
            path.write_bytes(
                rows if isinstance(rows, bytes) else "\n".join(["p,took", *rows]).encode()
            )
        lab.import_logs(paths, **{"game": "g"} | OFFERS | options)
        return len(lab.sql("FROM decisions WHERE game = 'g'"))

    run.lab, run.rows = lab, lambda sql: [tuple(row.values()) for row in lab.sql(sql)]
    return run


def test_identical_rows_of_two_files_stop_the_import_until_it_is_told_what_they_are(load):
    with pytest.raises(PlaytellError, match=r"1\.csv, line 2: .*0\.csv, line 2(.|\n)*--repeats"):
        load(["a,1", "a,0"], ["a,1", "a,0"])
    assert load(turns(0)[:50], turns(0), turns(0), repeats="same") == 80
    assert load(turns(0), repeats="different") == 160


def test_the_same_files_add_nothing_and_a_grown_one_adds_its_new_rows(load):
    days = [turns(seed) for seed in range(5)]
    assert [load(days[0][:count], game="other") for count in (50, 50, 80)] == [0, 0, 0]
    assert load.rows("SELECT count(*) FROM decisions") == [(80,)]
    assert load(*days, repeats="different") == load(*days) == 400


def test_rows_that_only_order_can_match_are_never_matched_by_counting(load):
    with pytest.raises(PlaytellError, match="not in their order"):
        load(turns(0, 200)[:120], turns(0, 200)[70:], repeats="same")


def test_a_table_in_memory_is_known_when_it_comes_again_but_never_taken_to_have_grown(load):
    def imported(player, count, **options):
        table = pa.table({"p": [player] * count, "took": [row[-1] for row in turns(0)[:count]]})
        load.lab.import_logs(table, game="g", **OFFERS | options)
        return len(load.lab.sql("FROM decisions"))

    assert [imported("a", 1), imported("b", 9), imported("a", 1)] == [1, 10, 10]
    for player in "ab":
        with pytest.raises(PlaytellError, match="may be a repeat"):
            imported(player, 2)
    assert imported("a", 2, repeats="different") == 12
    assert imported("b", 12, repeats="same") == 15


def test_a_table_in_memory_is_known_after_one_of_its_players_is_forgotten(load):
    table = pa.table({"p": ["a", "a", "b"], "took": [1, 0, 1]})
    load.lab.import_logs(table, game="g", **OFFERS)
    load.lab.forget("b")
    (counts,) = load.lab.import_logs(table, game="g", **OFFERS)
    assert (counts["decisions"], counts["known"], counts["forgotten"]) == (0, 2, 1)


def test_a_first_import_of_overlapping_files_warns_of_nothing(load, capsys):
    rows = [f"a,{n % 2},{n},1" for n in range(6)]
    files = ("\n".join(["p,took,trial,outcome", *part]).encode() for part in (rows[:4], rows[2:]))
    assert load(*files, key="trial", result="outcome") == 6
    assert "Warning" not in capsys.readouterr().err


def test_a_released_workspace_knows_its_rows(tmp_path):
    """Its digests were made by the first release."""
    with zipfile.ZipFile(Path(__file__).parents[1] / "fixtures/format-1-logs.zip") as archive:
        archive.extractall(tmp_path)
    lab = playtell.open(tmp_path / "workspace")
    common = {"player": "who", "session": "run", "chosen": "pick"}
    for game, options in {
        "list": {"offered": "menu", "state": "x1"},
        "flags": {"flag": {"a": "has a", "b": "has b"}},
        "json": {"offered": "menu"},
    }.items():
        (file,) = tmp_path.glob(f"{game}.*")
        (counts,) = lab.import_logs(file, game=game, **common | options)
        assert (counts["decisions"], counts["known"]) == (0, 4)
    odd_spaces = {"game": "odd", "offered": "menu", **common}
    with pytest.raises(PlaytellError, match=r"would not be recognised.*--replace"):
        lab.import_logs(tmp_path / "odd.csv", **odd_spaces)
    lab.import_logs(tmp_path / "odd.csv", replace=True, **odd_spaces)
    players = lab.sql("SELECT player_id FROM sessions WHERE game = 'odd' ORDER BY 1")
    assert [row["player_id"] for row in players] == ["Zoë", "ann lee"]


def test_replacing_redoes_one_game_whole_and_keeps_its_tombstones(load):
    log = b"p,took,hp\n" + b"".join(
        b"%s,%d,%d\n" % (who, n % 2, n) for who in (b"a", b"b", b"c") for n in range(9)
    )
    for game in ("g", "other"):
        load(log, game=game, result="hp" if game == "g" else ())
    load.lab.forget("c", game="g")
    load.lab.read(reader="tendencies", game="g")
    for change, message in (({"state": "hp"}, None), ({"offer": "buy"}, "other options on offer")):
        with pytest.raises(PlaytellError, match=f"{message or ''}.*--replace"):
            load(log, **change | ({"game": "other"} if not message else {}))
    with pytest.raises(PlaytellError, match="line 2"):
        load(log.replace(b"a,0,0", b"a,7,0"), replace=True)
    assert load.rows("SELECT count(*) FROM g_log_results") == [(18,)]
    assert load(log.replace(b",8\n", b",full\n"), replace=True, state="hp", offer="buy") == 18
    assert load.rows("SELECT count(*), min(typeof(hp)) FROM g_log_state") == [(18, "VARCHAR")]
    assert load.rows(
        "SELECT game, min(option), sum(taken) FROM tendencies GROUP BY 1 ORDER BY 1"
    ) == [
        ("g", "buy", 18),
        ("other", "declined", 27),
    ]
    assert load.rows("FROM adjusted_tendencies") == []
    with pytest.raises(PlaytellError, match="g_log_results"):
        load.rows("FROM g_log_results")


@pytest.mark.parametrize("small_bytes", [0, 10**9])
@pytest.mark.parametrize("line", [2, 40])
def test_a_bad_byte_in_the_named_encoding_is_refused_with_its_line(
    load, monkeypatch, small_bytes, line
):
    monkeypatch.setattr(loading, "_SMALL_BYTES", small_bytes)
    lines = [b"p,took", *["José,1".encode()] * 50]
    lines[line - 1] = b"Jos\xe9,1"
    with pytest.raises(PlaytellError, match=f"line {line}: a byte here is not utf-8 .*--encoding"):
        load(b"\n".join(lines), encoding="utf-8")


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
)
def test_a_late_accent_is_read_in_each_usual_encoding(load, encoding):
    load(("p,took,note\n" + f"a,1,{'x' * 900}\n" * 600 + "Zoë €,0,").encode(encoding))
    assert load.rows("SELECT player_id FROM sessions ORDER BY 1") == [("Zoë €",), ("a",)]


def test_another_encoding_can_be_named_and_columns_can_be_set_apart_by_spaces(load):
    load(
        'Study one\n  p      took \n  田中    1\n "de Vries"\t0\n'.encode("shift_jis"),
        encoding="shift_jis",
    )
    assert load.rows("SELECT player_id FROM sessions ORDER BY 1") == [("de Vries",), ("田中",)]
    with pytest.raises(PlaytellError, match="line 2: fewer cells"):
        load(b"p  rt  took\na      1\nb  2   1\n")
    with pytest.raises(PlaytellError, match="'klingon' is not one"):
        load(["a,1"], encoding="klingon")


def test_a_file_that_unpacks_a_thousandfold_is_refused(load):
    with pytest.raises(PlaytellError, match="limit for a packed file"):
        load(gzip.compress(b"p,took\n") + gzip.compress(b"a,1\n" * 2_500_000) * 30)


def test_a_view_is_exported_for_one_game(load, tmp_path):
    load(["a,1"] * 3), load(["b,1"], game="other")
    counts = [
        load.lab.export(view, game="g", output=tmp_path / "x.csv")
        for view in ("decisions", "choice_counts")
    ]
    assert [next(iter(one))["rows"] for one in counts] == [3, 2]
    with pytest.raises(PlaytellError, match="Unknown game"):
        load.lab.export("decisions", game="h")


def test_a_short_day_for_many_players_is_not_matched_by_chance(load):
    first, second = ([f"p{n}{row[1:]}" for n, row in enumerate(turns(seed))] for seed in (0, 1))
    load(first)
    with pytest.raises(PlaytellError, match="--repeats"):
        load(second)
    assert load(second, repeats="different") == 160


def test_a_sessions_start_time_does_not_make_rows_the_same(load):
    blocks = [
        ("p,took,at\n" + "".join(f"{row},2026-01-01 10:31:07\n" for row in turns(seed))).encode()
        for seed in (0, 1)
    ]
    with pytest.raises(PlaytellError, match="may be a repeat"):
        load(*blocks, time="at")
    assert load(*blocks, time="at", repeats="different") == 160


def test_a_name_that_one_export_writes_as_a_float_gets_a_warning(load, capsys):
    load(["7,1"])
    load(["7.0,0"])
    assert "the players '7' and '7.0' are spelled almost alike" in capsys.readouterr().err


def test_a_queried_log_may_grow_new_keys(load):
    rows = ['{"p": "a", "call": {"took": 1, "n": 1}}'] * 3 + [
        '{"p": "a", "call": {"took": 0, "n": 1.5, "N": 2}}'
    ]
    options = {"query": "FROM log", "picked": "call.took"}
    assert [load("\n".join(rows[:count]).encode(), **options) for count in (3, 4)] == [3, 4]


def test_a_file_that_is_not_utf8_is_read_with_a_note_of_its_encoding(load, capsys):
    load("p,took\nJosé,1\n".encode())
    assert "--encoding" not in capsys.readouterr().err
    assert load("p,took\nRENÉ’s,1\n„Spaß“,1\nCAFÉ\xa0NOIR,0".encode("cp1252")) == 4
    assert "0.csv as cp1252" in capsys.readouterr().err
    assert ("RENÉ’s",) in load.rows("SELECT player_id FROM sessions")
