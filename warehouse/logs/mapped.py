"""Importing files or tables under a mapping. It commits everything in one batch, or nothing."""

import contextlib
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from infra.errors import CannotWrite, PlaytellError
from infra.progress import note
from infra.scratch import clear_abandoned, scratch_folder, scratch_path
from warehouse.folder import WorkspaceFolder
from warehouse.logs.files.loading import LoadSettings, load_files
from warehouse.logs.files.paths import origins
from warehouse.logs.files.query import queried
from warehouse.logs.files.raw_log import RawLog
from warehouse.logs.filtering.unchanged_files import InputFiles
from warehouse.logs.mapping import OWN_RECORD, FileOptions, LogMapping, checked, is_own_record
from warehouse.logs.people import PreparedPeople
from warehouse.logs.prepared_import import SETTINGS, ImportRequest, PreparedImport
from warehouse.logs.suggesting.describing import describe
from warehouse.logs.summary import ImportSummary
from warehouse.names import plain_name
from warehouse.query import catalog
from warehouse.storage.batches import Tables
from warehouse.storage.landing import Writer
from warehouse.storage.write_errors import STALE_CATALOG, explained_by

_ANY_IMPORT = """SELECT 1 FROM imports UNION ALL SELECT 1 FROM imported_outcomes
                 UNION ALL SELECT 1 FROM imported_variables LIMIT 1"""
_NOT_IMPORTED = "Nothing was imported or replaced. When it can be written, run the same command."
_REPLACED = f"The new logs are in place, and the old ones are gone. {STALE_CATALOG}"
_MERGED = f"The rows were imported. {STALE_CATALOG}"
_REJECTS_NOT_KEPT = (
    "The good rows were imported, but the bad ones were not written to rejects/. "
    "When it can be written, run the same command."
)


def _load(
    files: Sequence[Any], options: FileOptions, wanted: Sequence[str], scratch: Path
) -> RawLog:
    with catalog.in_memory() as db:
        db.execute(SETTINGS)
        hints = set(map(plain_name, re.findall(r"\w+", options.query or "")))
        settings = LoadSettings(
            () if options.query else wanted, hints, options.encoding, options.from_path
        )
        log = load_files(db, files, settings, RawLog(scratch, as_json=bool(options.query)))
        return queried(db, log, options.query, wanted) if options.query else log


def _describe(
    patterns: Sequence[Any], local: Sequence[Any], game: str, options: FileOptions, scratch: Path
) -> ImportSummary:
    log = _load(origins(local), options, (), scratch)
    files = [str(one) if isinstance(one, str | os.PathLike) else "FILE" for one in patterns]
    command = ["playtell", "import", *files, "--game", game]
    for name, value in options:
        if value:
            command += [f"--{name.replace('_', '-')}", value]
    with catalog.in_memory() as db:
        rows, said = describe(db, log, command)
    return ImportSummary(counts={}, preview=rows, types={}, remarks=said, warnings=log.notes)


def _import(folder: WorkspaceFolder, request: ImportRequest) -> ImportSummary:
    """Load, prepare and commit one import. A new workspace is made only once the log has passed every check."""
    with contextlib.ExitStack() as stack:
        state = _NOT_IMPORTED
        stack.enter_context(explained_by(folder, lambda: state))
        scratch = stack.enter_context(scratch_folder())
        log = _load(request.files.to_read, request.mapping, request.mapping.columns, scratch)
        if request.is_own_record and "player_id" in log:
            by_player = request.mapping.model_copy(update={"player": "player_id"})
            request = request._replace(mapping=by_player)

        def prepare() -> PreparedImport | PreparedPeople:
            prepared_as = PreparedPeople if request.mapping.people else PreparedImport
            return prepared_as(stack.enter_context(catalog.in_memory()), folder, log, request)

        if request.dry_run:
            return prepare().summary
        prepared = None if folder.exists() else prepare()
        writer = Writer(folder.path)
        stack.enter_context(folder.upkeep_lock())
        # Another import may have made the workspace, and committed to it, since this one was prepared.
        if prepared is None or writer.workspace.rows(_ANY_IMPORT):
            prepared = prepare()
        old = folder.generation()
        try:
            prepared.commit(writer, folder)
        finally:
            if folder.generation() != old:
                state = _REPLACED if request.replace else _MERGED
        state = _REJECTS_NOT_KEPT
        prepared.keep_rejects(folder)
        return prepared.summary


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
            pass  # reading all the files either mends it, or raises it again
    return _import(folder, request)


def import_files(
    folder: WorkspaceFolder,
    patterns: Sequence[Any],
    game: str,
    fields: Mapping[str, Any],
    skip_bad: bool,
    dry_run: bool,
    replace: bool,
) -> ImportSummary:
    given = origins(patterns)
    is_own = is_own_record(fields)
    mapping = checked(
        LogMapping, {"player": "session_id", **OWN_RECORD, **fields} if is_own else fields
    )
    files = InputFiles.stamped(given, game, mapping)
    request = ImportRequest(game, files, mapping, is_own, skip_bad, dry_run, replace)
    clear_abandoned()
    return _import_changed(folder, request)


def import_checked(
    workspace: Path,
    game: str,
    rows: pa.Table,
    fields: Mapping[str, Any],
    also: Tables,
    replace: bool = False,
) -> None:
    """Import every row of a table that playtell has made, in one batch with the tables in `also`."""
    mapping = checked(LogMapping, {**fields, "repeats": "different"})
    texts = [name for name in mapping.values if pa.types.is_string(rows[name].type)]
    files = InputFiles([rows], {})
    request = ImportRequest(
        game,
        files,
        mapping,
        is_own_record=False,
        skip_bad=True,
        dry_run=False,
        replace=replace,
        also=also,
        text_columns=texts,
    )
    folder = WorkspaceFolder(workspace)
    folder.note_scratch(scratch_path().parent)
    summary = _import(folder, request)
    if summary.first_reject:  # The earlier checks should have prevented it.
        note(f"Warning: some rows could not be imported. They are in {summary.rejects}.")


def describe_files(
    folder: WorkspaceFolder,
    patterns: Sequence[Any],
    local: Sequence[Any],
    game: str,
    fields: Mapping[str, Any],
) -> ImportSummary:
    """Describe a log that has no mapping, and suggest a command."""
    with explained_by(folder, lambda: _NOT_IMPORTED), scratch_folder() as scratch:
        return _describe(patterns, local, game, checked(FileOptions, fields), scratch)
