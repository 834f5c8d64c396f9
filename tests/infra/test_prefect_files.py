"""A private Prefect server's folder, without a server."""

import contextlib
import sqlite3
import stat

import pytest

from infra.errors import PlaytellError
from infra.orchestration.access import make_private_folder, secret_of
from infra.orchestration.database import starting_database
from infra.orchestration.history import clear_history


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (tmp_path / ".prefect").mkdir(0o755)
    make_private_folder(tmp_path / ".prefect")
    return tmp_path / ".prefect"


@pytest.fixture
def database(home):
    """Held open, with a name in a row, in free pages and in the write-ahead log."""
    connection = sqlite3.connect(home / "prefect.db", isolation_level=None)
    connection.executescript("""
        PRAGMA journal_mode = WAL; PRAGMA secure_delete = OFF;
        CREATE TABLE artifact (data); CREATE TABLE deployment (name);
        CREATE TABLE flow_run_state (type, message, data, result_artifact_id);
        INSERT INTO artifact VALUES (replace(hex(zeroblob(9000)), '00', 'zelda'));
        PRAGMA wal_checkpoint; DELETE FROM artifact;
        INSERT INTO artifact VALUES ('zelda'); INSERT INTO deployment VALUES ('nightly');
        INSERT INTO flow_run_state VALUES ('FAILED', 'no player zelda', NULL, NULL);""")
    with contextlib.closing(connection):
        yield connection


def named(home):
    return {
        path.name for path in home.rglob("*") if path.is_file() and b"zelda" in path.read_bytes()
    }


def test_clearing_leaves_no_byte_and_keeps_deployments_and_outcomes(home, database):
    (home / "storage").mkdir()
    for file in ("server.log", "storage/result"):
        (home / file).write_text("zelda")
    assert named(home) == {"prefect.db", "prefect.db-wal", "server.log", "result"}
    clear_history(home)
    assert named(home) == set()
    kept = database.execute("SELECT name, type FROM deployment, flow_run_state").fetchall()
    assert kept == [("nightly", "FAILED")]


def test_clearing_makes_no_folder_and_explains_a_damaged_file(home):
    clear_history(home / "absent")
    assert not (home / "absent").exists()
    (home / "prefect.db").write_text("not a database" * 100)
    with pytest.raises(PlaytellError, match="delete that folder"):
        clear_history(home)


def test_a_start_keeps_the_history_and_makes_it_private(home, database):
    database.execute("INSERT INTO artifact VALUES ('admission')")
    with starting_database(home):
        assert ("admission",) in database.execute("SELECT data FROM artifact").fetchall()
    assert {stat.S_IMODE(path.stat().st_mode) for path in home.glob("prefect.db*")} == {0o600}


def test_the_secret_is_kept_until_others_could_have_read_it(home):
    secret = secret_of(home)
    assert secret_of(home) == secret
    assert secret.value not in repr(secret)
    secret.file.chmod(0o644)
    assert secret_of(home).value != secret.value
    assert stat.S_IMODE(secret.file.stat().st_mode) == 0o600
    secret.file.write_text("")
    assert len(secret_of(home).value) > 40


def test_no_secret_is_stored_where_permissions_do_not_hold(home):
    home.chmod(0o777)
    assert secret_of(home).file is None
    assert not (home / "secret").exists()
