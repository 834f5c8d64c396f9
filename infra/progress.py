"""Progress and notes, on standard error."""

import contextlib
import functools
import time
from collections.abc import Callable, Iterator

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

_console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)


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
        yield functools.partial(bar.advance, bar.add_task(label, total=total))
    note(f"{label}: {total:,} in {time.monotonic() - began:.1f} s")
