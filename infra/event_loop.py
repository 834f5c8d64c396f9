"""Running a coroutine from plain code, also in a notebook, whose own event loop is already running."""

import asyncio
import contextlib
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")


def run_to_end(work: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine as `asyncio.run` does.

    If a loop is already running, the work goes to another thread, and an interrupt cancels it there.
    """
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with contextlib.closing(asyncio.new_event_loop()) as loop, ThreadPoolExecutor(1) as thread:
            task = loop.create_task(work)
            try:
                return thread.submit(loop.run_until_complete, task).result()
            finally:
                loop.call_soon_threadsafe(task.cancel)
    return asyncio.run(work)
