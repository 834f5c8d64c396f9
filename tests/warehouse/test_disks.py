"""What a workspace asks of its disk."""

import fcntl
import os
from pathlib import Path
from types import SimpleNamespace

import psutil
import pyarrow as pa
import pytest

import playtell
from infra import files
from infra.buckets import is_in_bucket
from infra.errors import PlaytellError
from tests.support import in_process
from warehouse import Workspace
from warehouse.storage.landing import Writer
from warehouse.upkeep.integrity import problems_in

LOG = pa.table({"p": ["ann", "ann", "bo"], "c": ["a", "b", "a"], "hp": [1, 2, 3]})
MAPPING = {"game": "g", "player": "p", "options": "a,b", "chosen": "c", "state": "hp"}


@pytest.fixture
def lab(writer):
    lab = playtell.open(writer.workspace.path)
    lab.import_logs(LOG, **MAPPING)
    return lab


@pytest.mark.parametrize(
    "address", ["s3://b/w", "gs://b/w.csv", Path("s3://b/w"), "dbfs:/w", "cache::s3://b/w"]
)
def test_an_address_is_never_taken_for_a_folder(lab, address, tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    monkeypatch.setenv("PLAYTELL_WORKSPACE", str(address))
    attempts = [
        playtell.open,
        lambda: playtell.open(address),
        lambda: Workspace(address),
        lambda: lab.generate(player="ann", output=address),
        lambda: lab.read(reader="llm", model="m", export_requests=address),
    ]
    if not is_in_bucket(address):
        attempts += [
            lambda: lab.export("sessions", output=address),
            lambda: lab.export(output=address),
            lambda: lab.import_logs(address, **MAPPING),
        ]
    for attempt in attempts:
        with pytest.raises(PlaytellError, match="is an address"):
            attempt()
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(
    ("fstype", "device", "is_refused"),
    [
        ("fuse.s3fs", "s3fs", True),
        ("fuse", "blobfuse2", True),
        ("fuse.gcsfuse", "my-bucket", True),
        ("nfs4", "server:/rclone-backups", False),
    ],
)
def test_a_bucket_mount_is_refused_for_writing(
    lab, tmp_path, monkeypatch, fstype, device, is_refused
):
    mounts = [
        SimpleNamespace(mountpoint="/", fstype="ext4", device="/dev/sda"),
        SimpleNamespace(mountpoint=str(tmp_path), fstype=fstype, device=device),
    ]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)
    assert len(lab.sql("FROM decisions")) == 3
    if is_refused:
        with pytest.raises(PlaytellError, match="bucket mount"):
            lab.import_logs(LOG, **MAPPING | {"game": "h"})
    else:
        lab.import_logs(LOG, **MAPPING | {"game": "h"})
    assert len(lab.sql("FROM decisions")) == (3 if is_refused else 6)


def test_half_a_batch_is_never_taken_for_the_whole(lab, tmp_path):
    (file,) = lab.path.glob("generations/1/[0-9]*/decisions.parquet")
    file.unlink()
    run = in_process(Workspace(lab.path))
    for attempt in (
        lambda: lab.import_logs(LOG, **MAPPING),
        lambda: run("sql", "FROM sessions"),
        lab.compact,
    ):
        with pytest.raises(PlaytellError, match="is incomplete"):
            attempt()
    with pytest.raises(PlaytellError, match="is damaged"):
        lab.forget("bo")
    (batch,) = {path.parent for path in lab.path.glob("generations/2/[0-9]*/sessions.parquet")}
    assert [f"{batch} is incomplete" in one for one in problems_in(Workspace(lab.path))] == [True]
    batch.rename(tmp_path / "moved out")
    lab.import_logs(LOG, **MAPPING)
    assert len(lab.sql("FROM decisions")) == 2


def test_declarations_that_a_power_cut_emptied_are_made_again(lab):
    for table in ("sessions", "g_log_state"):
        path = lab.path / f"generations/1/_empty/{table}.parquet"
        assert path.stat().st_size
        path.write_bytes(b"")
    assert len(lab.sql("SELECT hp FROM sessions JOIN g_log_state USING (session_id)")) == 3


def test_every_file_of_a_new_workspace_is_synced(tmp_path, monkeypatch):
    synced = set()
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.add(os.fstat(descriptor).st_ino))
    playtell.open(Writer(tmp_path / "w").workspace.path).import_logs(LOG, **MAPPING)
    stored = [*(tmp_path / "w/generations").rglob("*"), tmp_path / "w/warehouse.duckdb"]
    assert [path for path in stored if path.stat().st_ino not in synced] == []


def test_macos_is_asked_to_flush_the_drive(tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", lambda _, command: asked.append(command))
    files.sync(tmp_path)
    assert asked == [51]
