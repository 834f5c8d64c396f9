"""Merging small batches, since a query's time grows with the number of files."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from warehouse.folder import WorkspaceFolder, check_whole
from warehouse.query import catalog
from warehouse.storage.landing import Writer
from warehouse.storage.write_errors import STALE_CATALOG, explained_by_generation
from warehouse.upkeep.generations import (
    batches_of,
    carry,
    next_generation,
    recount,
    tables_of,
    write,
)

_SMALL_BYTES = 24_000_000  # a larger batch gains little from merging, and is left as it is
# The most that is merged into one batch, which bounds the memory and the open files of one merge.
_MERGED_BYTES, _MERGED_BATCHES = 96_000_000, 2000
_NOT_MERGED = "Nothing was merged, and no row is lost. When it can be written, run it again."
_MERGED = f"The batches were merged, and no row is lost. {STALE_CATALOG}"


def _groups(batches: Sequence[Path]) -> Iterator[list[Path]]:
    """Divide batches into the groups that will each become one batch."""
    group, total = [], 0
    for batch in batches:
        size = sum(file.stat().st_size for file in tables_of(batch))
        if size >= _SMALL_BYTES:
            yield [batch]
            continue
        group.append(batch)
        total += size
        if total >= _MERGED_BYTES or len(group) == _MERGED_BATCHES:
            yield group
            group, total = [], 0
    if group:
        yield group


def _merge(batches: Sequence[Path], generation: Path) -> None:
    with catalog.in_memory() as db, catalog.explained():
        db.execute("SET memory_limit = '1GB'")
        for group in _groups(batches):
            if len(group) == 1:
                carry(group, generation)
                continue
            merged = generation / group[0].name
            merged.mkdir()
            files = defaultdict(list)
            for file in (file for batch in group for file in tables_of(batch)):
                files[file.name].append(file)
            for name, parts in files.items():
                write(db, f"FROM {catalog.parquet(parts)}", merged / name)
            recount(merged)


def compact(path: Path) -> tuple[int, int]:
    """Merge a workspace's small batches, and return the number of batches before and after."""
    folder = WorkspaceFolder(path)
    folder.generation()  # refuses a folder that is not a workspace, where a writer would make one
    Writer(path)
    with folder.upkeep_lock(), explained_by_generation(folder, _NOT_MERGED, _MERGED):
        before = batches_of(folder.generation())
        for batch in before:
            check_whole(batch)
        if any(len(group) > 1 for group in _groups(before)):
            next_generation(folder, _merge, carry, keep_old=True)
        return len(before), len(batches_of(folder.generation()))
