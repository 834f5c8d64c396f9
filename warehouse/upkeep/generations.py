"""Writing the next generation of a workspace, while others go on reading and writing this one."""

import os
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from infra.files import sync, sync_tree
from warehouse.folder import EMPTY_BATCH, WorkspaceFolder, counted_name
from warehouse.query.catalog import Database, literal
from warehouse.storage.catalog_file import publish

Rewrite = Callable[[Sequence[Path], Path], None]  # puts the rows of some batches into a generation


def batches_of(generation: Path) -> list[Path]:
    return sorted(
        path for path in generation.iterdir() if path.is_dir() and path.name != EMPTY_BATCH
    )


def tables_of(batch: Path) -> list[Path]:
    return sorted(batch.glob("[!.]*.parquet"))


def carry_file(file: Path, target: Path) -> None:
    """Put a file into the next generation. Files never change, so a hard link will do."""
    try:
        os.link(file, target)
    except OSError:
        shutil.copyfile(file, target)


def carry(batches: Sequence[Path], generation: Path) -> None:
    for batch in batches:
        (generation / batch.name).mkdir()
        for file in tables_of(batch):
            carry_file(file, generation / batch.name / file.name)


def recount(batch: Path, lost: int = 0) -> None:
    """Rename a rewritten batch after its number of files, counting any that it had lost. An empty one is removed."""
    if lost or tables_of(batch):
        batch.rename(batch.with_name(counted_name(batch.name, batch, lost)))
    else:
        batch.rmdir()


def write(db: Database, query: str, target: Path) -> None:
    db.execute(
        f"COPY ({query}) TO {literal(str(target))} (FORMAT parquet, COMPRESSION zstd, WRITE_BLOOM_FILTER false)"
    )


def next_generation(
    folder: WorkspaceFolder,
    rewrite: Rewrite,
    rewrite_late: Rewrite,
    keep_old: bool,
    finish: Callable[[Path], None] | None = None,
) -> None:
    """Write the next generation and switch to it. The caller holds the upkeep lock.

    `rewrite` is given the batches that exist now. Writers wait only while `rewrite_late` takes over those that
    were committed meanwhile. `finish` may then add to the new generation, before anyone can see it.
    """
    old, draft = folder.generation(), folder.draft
    target = old.with_name(str(int(old.name) + 1))
    for leftover in (draft, target):
        shutil.rmtree(leftover, ignore_errors=True)
    try:
        draft.mkdir()
        batches = batches_of(old)
        rewrite(batches, draft)
        sync_tree(draft)
        with folder.lock():
            before = set(draft.iterdir())
            rewrite_late(sorted(set(batches_of(old)) - set(batches)), draft)
            carry([old / EMPTY_BATCH], draft)
            if finish:
                finish(draft)
            for batch in set(draft.iterdir()) - before:
                sync_tree(batch)
            sync(draft)
            draft.rename(target)
            sync(target.parent)
            folder.switch(target, keep_old)
            folder.remove_retired()
            publish(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
