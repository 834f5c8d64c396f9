"""Skipping the files that have not changed since they were imported, so that one more day costs one day's work."""

import operator
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import pyarrow as pa

from infra.digests import digest
from infra.files import file_stamp
from warehouse.folder import WorkspaceFolder
from warehouse.logs.files.raw_log import RawLog
from warehouse.logs.mapping import LogMapping
from warehouse.query import catalog
from warehouse.query.catalog import Database
from warehouse.storage.batches import rows_of

_DECISIONS_BY_SOURCE = """
    SELECT source_of(place) AS source, count(*) FROM all_rows GROUP BY source"""


class InputFiles(NamedTuple):
    """The files and tables that an import was given."""

    given: Sequence[Any]
    stamps: Mapping[Path, str]  # taken before any file is read
    skipped: Mapping[Path, int] = {}  # each with the number of its decisions

    @classmethod
    def stamped(cls, given: Sequence[Any], game: str, mapping: LogMapping) -> Self:
        """Take a stamp of each file.

        A query or a session's outcome may draw on several files, so then none is stamped.
        """
        if mapping.query or mapping.figures:
            return cls(given, {})
        how = digest(game, mapping.model_dump(mode="json", exclude={"repeats"}))
        paths = [one for one in given if isinstance(one, Path)]
        return cls(given, {p: digest(how, str(p.absolute()), file_stamp(p)) for p in paths})

    @property
    def to_read(self) -> list[Any]:
        return [one for one in self.given if not (isinstance(one, Path) and one in self.skipped)]

    @property
    def sizes(self) -> list[int]:
        return sorted(
            one.stat().st_size if isinstance(one, Path) else operator.length_hint(one)
            for one in self.given
        )

    def skipping_unchanged(self, folder: WorkspaceFolder) -> Self:
        """Mark the unchanged files as skipped.

        If none has changed, the last is still read, to have a log to report on.
        """
        with catalog.in_memory() as db:
            catalog.define(db, folder.patterns(), "import_files")
            stored = dict(db.execute("SELECT stamp, decisions FROM import_files").fetchall())
        skipped = {path: stored[stamp] for path, stamp in self.stamps.items() if stamp in stored}
        if len(skipped) == len(self.given):
            skipped.popitem()
        return self._replace(skipped=skipped)

    def table(self, db: Database, log: RawLog, run_id: str) -> pa.Table:
        """Build the rows of `import_files`. A file with a bad row gets none, so that the row is reported each time."""
        paths = [source.path for source in log.sources]
        decisions: Counter[Path | None] = Counter()
        for source, count in db.execute(_DECISIONS_BY_SOURCE).fetchall():
            decisions[paths[source]] += count
        with_bad_rows = db.execute("SELECT DISTINCT source_of(place) FROM rejects").fetchall()
        without_bad_rows = set(paths) - {paths[source] for (source,) in with_bad_rows}
        rows = (
            {"run_id": run_id, "stamp": stamp, "decisions": decisions[path]}
            for path, stamp in self.stamps.items()
            if path in without_bad_rows
        )
        return rows_of("import_files", rows)
