"""Bringing a workspace that an earlier release wrote up to date.

The first `Writer` to open such a workspace runs this. Each step can be run again, so a migration that is
killed is finished by the next one. It only adds rows, and so the format version does not change.
"""

import contextlib
import csv
import io
import json
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from infra.errors import PlaytellError
from infra.files import replace_file, sync, sync_tree
from infra.orchestration.history import clear_history
from warehouse.folder import WorkspaceFolder, counted_name, new_batch_name
from warehouse.query.spreadsheets import spreadsheet_cell
from warehouse.query.workspace import Workspace
from warehouse.storage import rejects
from warehouse.storage.batches import Batch, schema_of, table_of

_MISSING_ROWS = {
    # A fit of the choice model that stored only counts of odd and even offers. The mean of the two halves is
    # the player's value, and their difference estimates its error. They say nothing of session effects.
    "personal_evidence": """
        WITH halves AS (
            SELECT
                *,
                (odd_taken - if(basis = 'adjusted', odd_expected, 0)) / odd_offered AS odd,
                (even_taken - if(basis = 'adjusted', even_expected, 0)) / nullif(even_offered, 0) AS even
            FROM tendency_fits
            ANTI JOIN personal_evidence USING (run_id)
            CROSS JOIN (VALUES ('raw'), ('adjusted')) AS bases (basis)
        )
        SELECT
            run_id, player_id, kind, option, basis, odd_offered + even_offered AS offered, 1 AS sessions,
            (odd + even) / 2 AS value, pow(odd - even, 2) / 4 AS error, 1 AS weight
        FROM halves""",
    # A reading that did not record how much of its error would repeat. The safe assumption is all of it.
    "persistent_errors": """
        SELECT run_id, session_id, reader_id, split, trait, 1 AS share
        FROM posteriors
        ANTI JOIN persistent_errors USING (run_id, session_id, reader_id, split, trait)""",
}


def _add_missing_rows(folder: WorkspaceFolder, workspace: Workspace) -> None:
    tables = {}
    for name, query in _MISSING_ROWS.items():
        rows = workspace.arrow(query)
        columns = {column: rows[column] for column in rows.column_names}
        tables[name] = table_of(name, **columns).cast(schema_of(name))
    batch = Batch.encode(tables)
    if not batch.files:
        return
    staged = folder.staging / new_batch_name()
    try:
        staged.mkdir()
        batch.write_into(staged)
        sync_tree(staged)
        staged.rename(folder.generation() / counted_name(staged.name, staged))
        sync(folder.generation())
    finally:
        shutil.rmtree(staged, ignore_errors=True)


def _add_owners_to_rejects(path: Path, imports: Sequence[Mapping[str, Any]]) -> None:
    """Add the game and the player to each row of a rejects file, from the import that had the same columns.

    A file that matches no import, or several that disagree, is left as it is. `forget` then searches every cell.
    """
    header, *rows = rejects.read_file(path)
    first_cell = len(rejects.LOCATION_COLUMNS)
    owners = {
        (one["game"], one["columns"].index(json.loads(one["identity"])["player"]))
        for one in imports
        if [spreadsheet_cell(name) for name in one["columns"]] == header[first_cell:]
    }
    if len(owners) != 1 or any(len(row) != len(header) for row in rows):
        return
    game, player_column = owners.pop()
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([*header, *rejects.OWNER_COLUMNS])
    for row in rows:
        writer.writerow([*row, spreadsheet_cell(game), row[first_cell + player_column]])
    replace_file(path, text.getvalue().encode(errors="surrogateescape"), durably=True)


def migrate(folder: WorkspaceFolder) -> None:
    """Run the migration, unless the workspace is up to date. The caller holds the lock."""
    if folder.is_migrated():
        return
    # A damaged file must not stop `forget` or `doctor`, which report it. The next writer tries again.
    with contextlib.suppress(PlaytellError):
        workspace = Workspace(folder.path)
        _add_missing_rows(folder, workspace)
        imports = workspace.rows("SELECT game, columns, identity FROM imports")
        for path in folder.rejects.glob("*.csv"):
            _add_owners_to_rejects(path, imports)
        # Earlier releases published players' names to Prefect, even those of players since forgotten.
        clear_history(folder.prefect_home)
        folder.mark_migrated()
