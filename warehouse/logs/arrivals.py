"""Importing whatever is new in a folder or a bucket, with nobody there to answer for a bad file."""

import glob
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from infra.buckets import bucket_files, is_hidden, is_in_bucket
from infra.digests import digest
from infra.disks import refuse_address
from infra.errors import CannotWrite, PlaytellError
from warehouse.logs.files.paths import naturally
from warehouse.logs.importing import import_logs
from warehouse.logs.mapping import AS_ROWS, LogMapping, checked
from warehouse.storage.batches import table_of
from warehouse.storage.landing import Writer

_QUIET_S = 3  # A file on a disk that has changed within this time may still be being written.
# Text that stops in the middle of a line may be cut short, or may only lack its last line end.
_QUIET_WITHOUT_LINE_END_S = 3600
_TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".log", ".jsonl", ".ndjson")
_LINE_ENDS = (b"\n", b"\r")
_NEEDS_A_KEY = "On a schedule, tell such rows apart with a key or a time in the mapping."
_FILES_AT_ONCE, _BYTES_AT_ONCE = 500, 1_000_000_000


class _Arrival(NamedTuple):
    address: str
    size: int
    changed_ns: int


@dataclass
class ArrivalSummary:
    """What one look at the folder did."""

    imported: int = 0  # files
    rows: int = 0
    waiting: int = 0  # files that may be half written
    refusals: list[str] = field(default_factory=list)  # one for each bad file
    warnings: list[str] = field(default_factory=list)


def _on_disk(path: str) -> _Arrival | None:
    try:
        status = Path(path).stat()
    except FileNotFoundError:
        return None
    return _Arrival(path, status.st_size, status.st_mtime_ns)


def _listed(source: str) -> list[_Arrival]:
    if is_in_bucket(source):
        return [_Arrival(one.address, one.size, one.changed_ns) for one in bucket_files(source)]
    refuse_address(source)
    if Path(source).is_dir():
        top, found = Path(source), list(Path(source).rglob("*"))
    elif glob.has_magic(source) or Path(source).exists():
        top = next(one for one in Path(source).parents if not glob.has_magic(str(one)))
        found = list(map(Path, glob.glob(source, recursive=True)))  # noqa: PTH207
    else:
        raise PlaytellError(f"There is no folder {source}.")
    files = (one for one in found if one.is_file() and not is_hidden(str(one.relative_to(top))))
    return list(filter(None, map(_on_disk, map(str, files))))


def _ends_a_line(file: _Arrival) -> bool:
    with Path(file.address).open("rb") as content:
        content.seek(-min(file.size, 2), os.SEEK_END)  # UTF-16 has a zero after its line end
        return content.read().rstrip(b"\0").endswith(_LINE_ENDS)


def _whole(files: Sequence[_Arrival]) -> list[_Arrival]:
    """Those that nobody is still writing. A bucket shows a file only once it is whole."""
    if not files or is_in_bucket(files[0].address):
        return [file for file in files if file.size]
    youngest_s = time.time() - max(file.changed_ns for file in files) / 1e9
    time.sleep(min(max(_QUIET_S - youngest_s, 0), _QUIET_S))

    def is_whole(file: _Arrival) -> bool:
        if not file.size or _on_disk(file.address) != file:
            return False
        is_old = time.time() - file.changed_ns / 1e9 > _QUIET_WITHOUT_LINE_END_S
        is_text = file.address.lower().endswith(_TEXT_SUFFIXES)
        return is_old or not (is_text and os.access(file.address, os.R_OK)) or _ends_a_line(file)

    return list(filter(is_whole, files))


def _groups(files: Sequence[_Arrival]) -> Iterator[list[_Arrival]]:
    group: list[_Arrival] = []
    for file in files:
        group.append(file)
        if len(group) == _FILES_AT_ONCE or sum(one.size for one in group) > _BYTES_AT_ONCE:
            yield group
            group = []
    if group:
        yield group


def check_mapping(fields: Mapping[str, Any]) -> LogMapping:
    mapping = checked(LogMapping, fields)
    if mapping.repeats == "different":
        # It could not tell the old rows of a file that has grown, or of a run that was killed, from new ones.
        raise PlaytellError('A scheduled import cannot have repeats = "different". Give it a key.')
    return mapping


class _ArrivalImport:
    def __init__(
        self, writer: Writer, game: str, fields: Mapping[str, Any], skip_bad: bool
    ) -> None:
        if fields.get(
            "time"
        ):  # Rows of one time may be split between two files, which come in order.
            fields = {"order": AS_ROWS, **fields}
        self._writer, self._game, self._fields, self._skip_bad = writer, game, fields, skip_bad
        self._how = check_mapping(fields).model_dump(mode="json", exclude_defaults=True)
        self.summary = ArrivalSummary()

    def stamp(self, file: _Arrival) -> str:
        return digest(self._how, *file)

    def take(self, files: Sequence[_Arrival]) -> None:
        """Import the files together. If that is refused, take each half, and so close in on the bad ones."""
        addresses, summary = [file.address for file in files], self.summary
        try:
            done = import_logs(
                self._writer.workspace.path, addresses, self._game, self._fields, self._skip_bad
            )
        except CannotWrite:
            raise
        except PlaytellError as refusal:
            if len(files) == 1:
                advice = f" {_NEEDS_A_KEY}" if "--repeats" in str(refusal) else ""
                summary.refusals.append(f"{addresses[0]} was not imported. {refusal}{advice}")
                return
            self.take(files[: len(files) // 2])
            self.take(files[len(files) // 2 :])
            return
        stamps, times = list(map(self.stamp, files)), [datetime.now(UTC)] * len(files)
        self._writer.land_tables(
            arrived_files=table_of(
                "arrived_files", game=self._game, stamp=stamps, imported_at=times
            )
        )
        summary.imported += len(files)
        summary.rows += done.counts.get("decisions", 0)
        summary.warnings += done.warnings
        if done.first_reject:
            summary.warnings.append(f"Bad rows were left out, the first at {done.first_reject}.")


def import_arrivals(
    workspace: Path, source: str, game: str, fields: Mapping[str, Any], skip_bad: bool = False
) -> ArrivalSummary:
    """Import the new and changed files under a folder or a prefix, or that match a pattern.

    A bad file is tried again each time, and so is reported each time, until it is mended or removed.
    """
    writer = Writer(workspace)
    arrivals = _ArrivalImport(writer, game, fields, skip_bad)
    stored = {
        row["stamp"] for row in writer.workspace.rows("FROM arrived_files WHERE game = ?", [game])
    }
    new = [file for file in _listed(source) if arrivals.stamp(file) not in stored]
    whole = sorted(_whole(new), key=lambda file: naturally(file.address))
    arrivals.summary.waiting = len(new) - len(whole)
    for group in _groups(whole):
        arrivals.take(group)
    return arrivals.summary
