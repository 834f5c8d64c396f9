"""Finding what is damaged in a workspace."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from infra.errors import PlaytellError
from warehouse.folder import EMPTY_BATCH, WorkspaceFolder, check_whole
from warehouse.query.workspace import Workspace
from warehouse.schema import TABLES
from warehouse.storage.landing import Writer
from warehouse.upkeep.generations import batches_of

# Each finds sessions that a lost or a copied file would leave behind.
_MISMATCHES = {
    "are stored twice": "SELECT session_id FROM sessions GROUP BY 1 HAVING count(*) > 1",
    "are used by a run, and missing": "FROM run_sessions ANTI JOIN sessions USING (session_id)",
    "have decisions and no row in sessions": "FROM choice_counts ANTI JOIN sessions USING (session_id)",
    "have lost measures": """FROM (FROM sessions WHERE source <> 'imported')
        ANTI JOIN (SELECT DISTINCT session_id FROM measures) USING (session_id)""",
    "have lost or gained decisions": """
        FROM (SELECT session_id, sum(taken) AS counted FROM choice_counts GROUP BY 1)
        FULL JOIN (SELECT session_id, count(*) AS listed FROM decisions GROUP BY 1) USING (session_id)
        WHERE counted IS DISTINCT FROM listed""",
}

_LEAST_FREE_BYTES = 200_000_000  # with less, a study or an import is likely to fill the disk
_MANY_BATCHES = 1000  # from about here, opening the files takes most of a query's time


def _damage(path: Path) -> str | None:
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            spec = TABLES.get(path.stem)
            if spec and file.schema_arrow.names != [column.name for column in spec.columns]:
                return f"it does not have the columns of {path.stem}"
            for _ in file.iter_batches():
                pass
    except (pa.ArrowException, OSError, UnicodeError) as error:
        return (str(error).splitlines() or ["unreadable"])[0][:120]
    return None


def _incomplete_batches(generation: Path) -> Iterator[str]:
    for batch in batches_of(generation):
        try:
            check_whole(batch)
        except PlaytellError as error:
            yield str(error)


def problems_in(workspace: Workspace) -> Iterator[str]:
    """Describe everything that is damaged or inconsistent. This reads every file in full."""
    generation = WorkspaceFolder(workspace.path).generation()
    incomplete = list(_incomplete_batches(generation))
    yield from incomplete
    files = sorted(generation.glob("*/[!.]*.parquet"))
    causes = {path: _damage(path) for path in files}
    damaged = {path: cause for path, cause in causes.items() if cause}
    for path, cause in damaged.items():
        fix = "Delete it, and it will be made again."
        if path.parent.name != EMPTY_BATCH:
            fix = "Restore it from a backup, or move its whole folder out of the workspace and run again what made it."
        yield f"{path} is damaged ({cause}). {fix}"
    if damaged or incomplete:
        return
    for what, query in _MISMATCHES.items():
        counted = f"SELECT count(DISTINCT session_id) AS n, min(session_id) AS one FROM ({query}) HAVING n > 0"
        for row in workspace.rows(counted):
            yield f"{row['n']:,} sessions {what}, such as {row['one']}. Was a file deleted or copied by hand?"


def check_workspace(path: Path) -> str:
    """Check a workspace and its disk. Returns a summary if all is well, and raises an error otherwise."""
    if not any(path.glob("[!.]*")):
        return f"{path} has not been made yet"
    if problems := list(problems_in(Workspace(path))):
        raise PlaytellError("\n".join(problems))
    free = shutil.disk_usage(path).free
    if free < _LEAST_FREE_BYTES:
        raise PlaytellError(f"The disk of {path} has only {free / 1e6:.0f} MB free.")
    Writer(path)
    batches = len(batches_of(WorkspaceFolder(path).generation()))
    advice = "; `playtell compact` would speed up queries" if batches > _MANY_BATCHES else ""
    return f"{path}: {batches:,} batches, all whole, and {free / 1e9:,.0f} GB free{advice}"
