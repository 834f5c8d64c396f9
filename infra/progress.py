"""Progress and notes, on standard error."""

import contextlib
import time
from collections.abc import Callable, Iterator
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

_console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True, force_jupyter=False)


latest: dict[str, Any] = {}  # the label, done and total of the latest bar, for a page to show


def note(message: str) -> None:
    _console.print(message)


@contextlib.contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """A bar, and the function that advances it. Without a terminal, one line at the end."""
    began = time.monotonic()
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    with Progress(
        *columns,
        TimeElapsedColumn(),
        console=_console,
        transient=True,
        redirect_stdout=False,
        disable=not _console.is_terminal,
    ) as bar:
        task = bar.add_task(label, total=total)
        latest.update(label=label, done=0, total=total)

        def advance(count: int) -> None:
            bar.advance(task, count)
            latest["done"] += count

        yield advance
    note(f"{label}: {total:,} in {time.monotonic() - began:.1f} s")
