"""An import from end to end: finding the files, and telling which kind of log they are."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from infra.buckets import as_addressed
from infra.errors import PlaytellError
from infra.scratch import scratch_path
from warehouse.folder import WorkspaceFolder
from warehouse.games.description import check_game_name
from warehouse.logs.evaluations.importing import EvalImport, inspect_logs_among
from warehouse.logs.evaluations.samples import EvalOptions
from warehouse.logs.files.loading import MissingColumn
from warehouse.logs.files.paths import origins, with_local_copies
from warehouse.logs.mapped import describe_files, import_files
from warehouse.logs.mapping import is_own_record
from warehouse.logs.summary import ImportSummary


def import_logs(
    workspace: Path,
    patterns: Sequence[Any],
    game: str,
    fields: Mapping[str, Any],
    skip_bad: bool = False,
    dry_run: bool = False,
    replace: bool = False,
) -> ImportSummary:
    """Import the files that `patterns` match, or data frames. `fields` are those of a `LogMapping`.

    Without a player or a shape, files other than Inspect's logs and playtell's own `decisions` are only described.
    """
    check_game_name(game)
    if not patterns:
        raise PlaytellError("Give a file or a table to import.")
    folder = WorkspaceFolder(workspace)
    if folder.exists() and not dry_run:
        folder.note_scratch(scratch_path().parent)
    with with_local_copies(patterns) as local:
        if evaluations := inspect_logs_among(origins(local), fields):
            evals = EvalImport(folder, game, EvalOptions(**fields), replace)
            evals.read(evaluations)
            return evals.commit(dry_run)
        try:
            summary = import_files(folder, local, game, fields, skip_bad, dry_run, replace)
        except MissingColumn:
            if not is_own_record(fields):
                raise
            summary = describe_files(folder, patterns, local, game, fields)
    summary.warnings = list(map(as_addressed, summary.warnings))
    return summary
