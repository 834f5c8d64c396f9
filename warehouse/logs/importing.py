"""An import from end to end. Everything lands in one batch, or nothing does."""

import contextlib
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from infra.errors import CannotWrite, PlaytellError
from infra.scratch import clear_abandoned, scratch_folder
from warehouse.folder import WorkspaceFolder
from warehouse.games.description import check_game_name
from warehouse.logs.files.loading import LoadSettings, MissingColumn, load_files
from warehouse.logs.files.paths import origins
from warehouse.logs.files.query import queried
from warehouse.logs.files.raw_log import RawLog
from warehouse.logs.filtering.unchanged_files import InputFiles
from warehouse.logs.mapping import OWN_RECORD, FileOptions, LogMapping, checked, is_own_record
from warehouse.logs.prepared_import import SETTINGS, ImportRequest, ImportSummary, PreparedImport
from warehouse.logs.suggesting.describing import describe
from warehouse.names import plain_name
from warehouse.query import catalog
from warehouse.storage.landing import Writer
from warehouse.storage.write_errors import STALE_CATALOG, explained_by

_ANY_IMPORT = "SELECT 1 FROM imports UNION ALL SELECT 1 FROM imported_outcomes LIMIT 1"
_NOT_IMPORTED = "Nothing was imported or replaced. When it can be written, run the same command."
_REPLACED = f"The new logs are in place, and the old ones are gone. {STALE_CATALOG}"
_MERGED = f"The rows were imported. {STALE_CATALOG}"
_REJECTS_NOT_KEPT = (
    "The good rows were imported, but the bad ones were not written to rejects/. "
    "When it can be written, run the same command."
)


def _staged(files: Sequence[Any], how: FileOptions, wanted: Sequence[str], scratch: Path) -> RawLog:
    with catalog.in_memory() as db:
        db.execute(SETTINGS)
        hints = set(map(plain_name, re.findall(r"\w+", how.query or "")))
        asked = LoadSettings(() if how.query else wanted, hints, how.encoding, how.from_path)
        log = load_files(db, files, asked, RawLog(scratch, as_json=bool(how.query)))
        return queried(db, log, how.query, wanted) if how.query else log


def _described(
    patterns: Sequence[Any], game: str, how: FileOptions, scratch: Path
) -> ImportSummary:
    log = _staged(origins(patterns), how, (), scratch)
    files = [str(one) if isinstance(one, str | os.PathLike) else "FILE" for one in patterns]
    given = (
        word for name, value in how if value for word in (f"--{name.replace('_', '-')}", value)
    )
    with catalog.in_memory() as db:
        rows, said = describe(db, log, ["playtell", "import", *files, "--game", game, *given])
    return ImportSummary({}, rows, {}, remarks=said, warnings=log.notes)


def _import(folder: WorkspaceFolder, request: ImportRequest) -> ImportSummary:
    """A workspace is made only once the log has passed."""
    with contextlib.ExitStack() as stack:
        state = _NOT_IMPORTED
        stack.enter_context(explained_by(folder, lambda: state))
        scratch = stack.enter_context(scratch_folder())
        if folder.exists() and not request.dry_run:
            folder.note_scratch(scratch.parent)
        log = _staged(request.files.to_read, request.mapping, request.mapping.columns, scratch)
        if request.is_own_record and "player_id" in log:
            by_player = request.mapping.model_copy(update={"player": "player_id"})
            request = request._replace(mapping=by_player)

        def sifted() -> PreparedImport:
            return PreparedImport(stack.enter_context(catalog.in_memory()), folder, log, request)

        if request.dry_run:
            return sifted().outcome
        job = None if folder.exists() else sifted()
        writer = Writer(folder.path)
        stack.enter_context(folder.upkeep_lock())
        # Another import may have made the workspace, and landed in it, since the log was sifted.
        if job is None or writer.workspace.rows(_ANY_IMPORT):
            job = sifted()
        old = folder.generation()
        try:
            job.commit(writer, folder)
        finally:
            if folder.generation() != old:
                state = _REPLACED if request.replace else _MERGED
        state = _REJECTS_NOT_KEPT
        job.keep_rejects(folder)
        return job.outcome


def _import_changed(folder: WorkspaceFolder, request: ImportRequest) -> ImportSummary:
    """Skip the files that have not changed, unless the others cannot be read without them.

    An older file may be what shows that the day comes before the month, or have a key that the new ones lack.
    """
    imports_every_row = request.replace or request.mapping.repeats == "different"
    if folder.exists() and not imports_every_row:
        files = request.files.skipping_unchanged(folder)
        try:
            if files.skipped:
                return _import(folder, request._replace(files=files))
        except CannotWrite:
            raise
        except PlaytellError:
            pass
    return _import(folder, request)


def import_logs(
    workspace: Path,
    patterns: Sequence[Any],
    game: str,
    fields: Mapping[str, Any],
    skip_bad: bool = False,
    dry_run: bool = False,
    replace: bool = False,
) -> ImportSummary:
    """`fields` are those of a `LogMapping`.

    Without a player or a shape, files that are not playtell's own `decisions` are only described.
    """
    check_game_name(game)
    if not patterns:
        raise PlaytellError("Give a file or a table to import.")
    folder, given, is_own = WorkspaceFolder(workspace), origins(patterns), is_own_record(fields)
    mapping = checked(
        LogMapping, {"player": "session_id", **OWN_RECORD, **fields} if is_own else fields
    )
    files = InputFiles.stamped(given, game, mapping)
    request = ImportRequest(game, files, mapping, is_own, skip_bad, dry_run, replace)
    clear_abandoned()
    try:
        return _import_changed(folder, request)
    except MissingColumn:
        if not is_own:
            raise
    with explained_by(folder, lambda: _NOT_IMPORTED), scratch_folder() as scratch:
        return _described(patterns, game, checked(FileOptions, fields), scratch)
