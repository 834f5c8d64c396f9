"""Progress and notes, on standard error."""

import contextlib
import contextvars
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    ProgressColumn,
    Task,
    TextColumn,
    TimeElapsedColumn,
)
from rich.text import Text

_console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True, force_jupyter=False)
# Within a step, work is shown on that step's line.
_show_in_step = contextvars.ContextVar[Callable[[str], None] | None]("show", default=None)

latest: dict[str, Any] = {}  # the label, done and total of the latest bar, for a page to show


def note(message: str) -> None:
    _console.print(message)


def _display(*columns: ProgressColumn, transient: bool) -> Progress:
    return Progress(
        *columns,
        console=_console,
        transient=transient,
        refresh_per_second=3,
        redirect_stdout=False,
        disable=not _console.is_terminal,
    )


@contextlib.contextmanager
def _bar(label: str, total: int) -> Iterator[Callable[[int], None]]:
    began = time.monotonic()
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    with _display(*columns, TimeElapsedColumn(), transient=True) as bar:
        task = bar.add_task(label, total=total)
        yield lambda done: bar.update(task, completed=done)
    note(f"{label}: {total:,} in {time.monotonic() - began:.1f} s")


@contextlib.contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """Show a progress bar, and yield the function that advances it. Without a terminal, print one line at the end."""
    done, in_step = 0, _show_in_step.get()
    with contextlib.nullcontext() if in_step else _bar(label, total) as show:

        def advance(count: int) -> None:
            nonlocal done
            done += count
            latest.update(label=label, done=done, total=total)
            if in_step:
                in_step(f"{label}: {done:,} of {total:,}")
            elif show:
                show(done)

        advance(0)
        yield advance
    if in_step:
        in_step("working")


def _in_words(seconds: float) -> str:
    """Round a forecast to five seconds, or to minutes if it is long."""
    if seconds < 100:
        return f"{5 * max(round(seconds / 5), 1)} s"
    return f"{seconds / 60:.0f} min"


class StepDisplay(ProgressColumn):
    """A display of a long job's steps and the time left. Without a terminal, it prints a line as each step
    ends.

    `shares` gives each step's usual part of the time, in any unit.
    """

    def __init__(self, shares: Mapping[str, float]) -> None:
        super().__init__()
        self._left, self._whole = dict(shares), sum(shares.values())
        self._began = time.monotonic()
        self._ends_at: float | None = None
        self.display = _display(
            TextColumn("{task.description}", markup=False), self, transient=False
        )
        self.display.add_task("", state=None)  # the time left
        self._lines = {name: self.display.add_task(name, state="") for name in shares}

    def _time_left(self) -> str:
        if not (self._ends_at and self._left):
            return ""
        now = time.monotonic()
        # Once the forecast has passed, at least half of the remaining steps' share is still to come.
        least = (now - self._began) * sum(self._left.values()) / self._whole / 2
        return f"about {_in_words(max(self._ends_at - now, least))} left"

    def render(self, task: Task) -> Text:
        state = task.fields["state"]
        return Text(self._time_left() if state is None else state, no_wrap=True)

    @contextlib.contextmanager
    def step(self, name: str) -> Iterator[None]:
        def show(state: str) -> None:
            self.display.update(self._lines[name], state=state)

        began, token = time.monotonic(), _show_in_step.set(show)
        show("working")
        try:
            yield
        except BaseException:
            self._ends_at = None
            show("stopped")
            raise
        finally:
            _show_in_step.reset(token)
        del self._left[name]
        now, done = time.monotonic(), 1 - sum(self._left.values()) / self._whole
        self._ends_at = self._began + (now - self._began) / done
        state = f"done in {now - began:.0f} s"
        show(state)
        if not _console.is_terminal:
            count = f"[{len(self._lines) - len(self._left)}/{len(self._lines)}]"
            note(", ".join(filter(None, [f"{count} {name}: {state}", self._time_left()])))
