"""Tuning Python's garbage collector, in the processes that playtell owns."""

import contextlib
import gc
from collections.abc import Iterator

_USUAL = gc.get_threshold()
_SELDOM = 200_000  # new objects between collections, where Python's default is 700


def collect_seldom() -> None:
    """Collect less often. Imports and batches make many small, long-lived objects, which each collection scans."""
    gc.set_threshold(_SELDOM)


@contextlib.contextmanager
def collecting_as_usual() -> Iterator[None]:
    """Collect at the usual rate while users' code runs, since its objects may be large and refer to each other."""
    before = gc.get_threshold()
    gc.set_threshold(*_USUAL)
    try:
        yield
    finally:
        gc.set_threshold(*before)
