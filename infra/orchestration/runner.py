"""Prefect's runner, in a process of its own, so that runs get their own environment and folder."""

import contextlib
import os
import pickle
import signal
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from infra.errors import PlaytellError
from infra.orchestration.child_processes import end_with_parent, start_child

_AT_ONCE = 2  # runs at a time, so that a long run does not hold up all the others
_POLL_S = 3


@contextlib.contextmanager
def _sigterm_interrupts() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield  # only the main thread gets signals
        return
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def run_deployments(
    deployments: Sequence[Any], folder: Path, environment: Mapping[str, str]
) -> None:
    """Serve deployments until Ctrl-C or SIGTERM. Call this inside `prefect_session`.

    Runs start in `folder`, with `environment` added to their own.
    """
    from prefect.settings import get_current_settings

    session = get_current_settings().to_environment_variables(exclude_unset=True)
    whole = {**os.environ, **session, **environment}
    with _sigterm_interrupts(), start_child(__name__, cwd=folder, env=whole, bufsize=0) as runner:
        assert runner.stdin
        try:
            with contextlib.suppress(BrokenPipeError):
                runner.stdin.write(pickle.dumps(deployments))
            status = runner.wait()
        except KeyboardInterrupt:
            runner.terminate()  # it ends its runs, and pauses their schedules
            runner.wait()
            return
    if status != 0:
        raise PlaytellError(
            f"Prefect's runner stopped with status {status}. Mend what it printed, and start again."
        )


def main() -> None:
    deployments = pickle.load(sys.stdin.buffer)
    end_with_parent()
    import prefect

    prefect.serve(*deployments, limit=_AT_ONCE, query_seconds=_POLL_S, print_starting_message=False)


if __name__ == "__main__":
    main()
