"""Forgetting when things have gone wrong. No trace may stay, and nobody else may lose a row."""

import contextlib
import csv
import os
import subprocess
import sys

import pytest

import playtell
from infra.errors import PlaytellError
from readers.choices import forecasts
from tests.support import traces_of
from warehouse.storage.batches import rows_of
from warehouse.storage.landing import Writer

MAPPING = {"player": "p", "options": "a,b", "chosen": "c", "skip_bad": True}
GOOD = [f"{who},{'ab'[n % 3 > 0]},{n}" for who in ("zelda", "link") for n in range(20)]


@pytest.fixture
def lab(writer):
    return playtell.open(writer.workspace.path)


def commit(lab, rows, game="g"):
    (log := lab.path.parent / "log.csv").write_text("\n".join(["p,c,note", *rows]))
    lab.import_logs(log, game=game, **MAPPING)


def rejected(lab):
    files = (
        path.read_text("utf-8", "replace").splitlines()[1:]
        for path in (lab.path / "rejects").iterdir()
    )
    return sorted(row[3] for lines in files for row in csv.reader(lines) if len(row) > 3)


def test_only_their_own_rejected_rows_go(lab):
    commit(lab, ["1,a,0", "1,x,0", "2,a,0", "2,x,1"])
    (log := lab.path.parent / "other.csv").write_text("p,c\n1,x\n3,a")
    lab.import_logs(log, game="other", **MAPPING)
    lab.forget("1", game="g")
    files = sorted(path.read_text().splitlines()[1:] for path in (lab.path / "rejects").iterdir())
    assert [
        [line.split(",")[0].rpartition("/")[2] + line.split(",")[1] for line in rows]
        for rows in files
    ] == [
        ["log.csv5"],
        ["other.csv2"],
    ]


def test_someone_whose_rows_were_all_rejected_is_forgotten(lab):
    commit(lab, [*GOOD, "ganon,x,0", "link,x,0"])
    for _ in range(2):
        lab.forget("ganon")
    commit(lab, [*GOOD, "ganon,a,0"])
    assert (traces_of(lab, ["ganon"]), rejected(lab)) == ([], ["link"])


def test_a_huge_cell_and_damaged_rejects_do_not_stop_it(lab):
    commit(lab, [*GOOD, f"link,x,{'y' * 140_000}", "zelda,x,0"])
    (path,) = (lab.path / "rejects").iterdir()
    path.write_bytes(path.read_bytes() + b"\xff\0junk,zelda\n\xfe")
    csv.field_size_limit(131_072)
    lab.forget("zelda")
    assert (traces_of(lab, ["zelda"]), rejected(lab)) == ([], ["link"])


@pytest.mark.parametrize("table", ["decisions", "sessions"])
def test_a_damaged_table_is_named_and_is_cleaned_once_restored(lab, table):
    commit(lab, ["zelda,a,0", "link,b,0"])
    commit(lab, ["ganon,a,0"])
    theirs = [row["session_id"] for row in lab.sql("FROM sessions WHERE player_id = 'zelda'")]
    file = min(lab.path.glob(f"generations/*/[0-9]*/{table}.parquet"))
    content = file.read_bytes()
    file.write_bytes(content[:-20])
    with pytest.raises(PlaytellError, match=f"{table}.parquet is damaged"):
        lab.forget("zelda")
    min(lab.path.glob(f"generations/*/[0-9]*/{table}.parquet")).write_bytes(content)
    lab.forget("zelda")
    assert (traces_of(lab, ["zelda", *theirs]), len(lab.sql("FROM decisions"))) == ([], 2)


@pytest.mark.parametrize("moment", ["held_out_predictions", "start"])
def test_a_fit_that_had_read_them_does_not_commit(lab, monkeypatch, moment):
    from readers.choices import tendencies

    commit(lab, GOOD)
    owner, name = (forecasts, moment) if moment != "start" else (tendencies, "recorded_run")
    real = getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: (lab.forget("zelda"), real(*given))[1])
    with pytest.raises(PlaytellError, match=r"forgotten .*Run it again"):
        lab.read(reader="tendencies", game="g")
    monkeypatch.undo()
    assert traces_of(lab, ["zelda"]) == []
    lab.read(reader="tendencies", game="g")
    assert {row["player_id"] for row in lab.sql("FROM adjusted_tendencies")} == {"link"}


def test_a_late_reply_about_them_is_dropped_and_others_are_kept(lab):
    commit(lab, GOOD)
    writer, sessions = Writer(lab.path), list(lab.sql("FROM sessions"))
    lab.forget("zelda")
    replies = [
        {"attempt_id": row["player_id"], "session_id": row["session_id"]} for row in sessions
    ]
    writer.land_tables(llm_attempts=rows_of("llm_attempts", replies))
    assert [row["attempt_id"] for row in lab.sql("FROM llm_attempts")] == ["link"]


def test_what_a_killed_import_left_is_removed(lab, tmp_path):
    commit(lab, GOOD[20:])
    (log := tmp_path / "log.csv").write_text("\n".join(["p,c,note", *GOOD]))
    (scratch := tmp_path / "scratch").mkdir()
    killed = f"""if 1:
        import os, playtell
        from warehouse.storage.landing import Writer
        Writer.commit_folder = lambda *_: os.kill(os.getpid(), 9)
        playtell.open({str(lab.path)!r}).import_logs({str(log)!r}, game="g", **{MAPPING})"""
    subprocess.run([sys.executable, "-c", killed], env=os.environ | {"TMPDIR": str(scratch)})
    assert list(scratch.iterdir())
    assert traces_of(lab, ["zelda"])
    with contextlib.suppress(PlaytellError):  # they were never committed
        lab.forget("zelda")
    assert (traces_of(lab, ["zelda"]), list(scratch.iterdir())) == ([], [])
    assert len(lab.sql("FROM decisions")) == 20
