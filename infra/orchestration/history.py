"""Clearing what runs have published to a private Prefect server, whether or not it is running."""

import contextlib
import shutil
import sqlite3
import time
from pathlib import Path

from infra.errors import PlaytellError

DATABASE, SERVER_LOG, RESULTS = "prefect.db", "server.log", "storage"

_BUSY_TIMEOUT_S = 60  # as long as Prefect's own connections wait for a lock
_CHECKPOINT_RETRY_S = 0.05

# Artifacts, logs and events, with the tables in which Prefect keeps copies of them.
_PUBLISHED = (
    "artifact",
    "artifact_collection",
    "log",
    "events",
    "event_resources",
    "automation_bucket",
    "automation_event_follower",
    "automation_held_event",
    "composite_trigger_child_firing",
)
_STATES = ("flow_run_state", "task_run_state")


def _delete_published(connection: sqlite3.Connection) -> None:
    connection.execute("BEGIN IMMEDIATE")
    tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
    for table in tables.intersection(_PUBLISHED):
        connection.execute(f"DELETE FROM {table}")
    for table in tables.intersection(_STATES):
        connection.execute(
            f"""UPDATE {table} SET message = NULL, data = NULL, result_artifact_id = NULL
                WHERE coalesce(message, data, result_artifact_id) IS NOT NULL"""
        )
    connection.execute("COMMIT")


def _empty_write_ahead_log(connection: sqlite3.Connection) -> None:
    """Retry the checkpoint, since SQLite waits for readers and writers but not for another checkpoint."""
    deadline = time.monotonic() + _BUSY_TIMEOUT_S
    while True:
        is_busy, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        if not is_busy:
            return
        if time.monotonic() > deadline:
            raise sqlite3.OperationalError("database is locked")
        time.sleep(_CHECKPOINT_RETRY_S)


def _clear_database(database: Path) -> None:
    connection = sqlite3.connect(database, timeout=_BUSY_TIMEOUT_S, isolation_level=None)
    with contextlib.closing(connection):
        _delete_published(connection)
        connection.execute("VACUUM")  # deleted rows stay in free pages until the file is rebuilt
        _empty_write_ahead_log(connection)


def clear_history(home: Path) -> None:
    """Delete every artifact, log, event, state message and stored result under `home`.

    Deployments, their schedules, and the times and outcomes of runs are kept, so a `serve` goes on.
    """
    try:
        if (home / RESULTS).exists():
            shutil.rmtree(home / RESULTS)
        if (home / SERVER_LOG).exists():
            (home / SERVER_LOG).write_bytes(b"")  # in place, as a running server holds it open
        if (home / DATABASE).exists():
            _clear_database(home / DATABASE)
    except (OSError, sqlite3.Error) as error:
        raise PlaytellError(
            f"Cannot clear Prefect's history in {home}: {error}. Try again, or stop any `serve` "
            "and delete that folder, which holds none of the workspace's data."
        ) from None
