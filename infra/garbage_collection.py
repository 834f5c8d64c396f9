"""Python's garbage collector, in processes that are ours alone."""

import contextlib
import gc
from collections.abc import Iterator

_USUAL = gc.get_threshold()


def collect_seldom() -> None:
    """Imports and batches make many small objects that stay, which by default it looks through again and again."""
    gc.set_threshold(200_000)


@contextlib.contextmanager
def collecting_as_usual() -> Iterator[None]:
    """For users' code, whose few objects may be large and refer to each other."""
    before = gc.get_threshold()
    gc.set_threshold(*_USUAL)
    try:
        yield
    finally:
        gc.set_threshold(*before)
