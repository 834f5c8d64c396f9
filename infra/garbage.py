"""Python's garbage collector, in processes that are ours alone."""

import gc


def collect_seldom() -> None:
    """Imports and batches make many small objects that stay, which by default it looks through again and again."""
    gc.set_threshold(200_000)
