"""Flows and tasks that tell Prefect that they failed, but keep the error's message private.

A message can quote the data, and so a person's name. Prefect would copy it into states, events, logs and stored
results, perhaps on a server where we cannot delete it.
"""

import contextlib
import functools
import traceback
from collections.abc import Callable, Iterator
from typing import Any, ParamSpec, TypeVar

from prefect import Flow, flow, task
from prefect.cache_policies import NO_CACHE

from infra.errors import PlaytellError
from infra.progress import note

P = ParamSpec("P")
R = TypeVar("R")

_RETRIES = 2
# Given outright, since the user's Prefect settings can turn either on.
_UNRECORDED: dict[str, Any] = {"persist_result": False, "log_prints": False}


class PublicError(PlaytellError):
    """An error whose message holds nothing from a person's data, so that Prefect may show it."""


class WithheldError(PlaytellError):
    """What Prefect sees in place of another error. The original never leaves this process."""

    def __init__(self, original: Exception) -> None:
        super().__init__(
            f"{type(original).__name__}. Its message may name a person, so it is only in the "
            "output of the command or worker that ran this."
        )
        self.original = original

    def __reduce__(self) -> tuple[type[PlaytellError], tuple[str]]:
        return PlaytellError, (str(self),)


@contextlib.contextmanager
def _withheld() -> Iterator[None]:
    try:
        yield
    except PublicError:
        raise
    except Exception as error:
        raise WithheldError(error) from None


def _revealing(run: Callable[[], R]) -> R:
    """Call `run`, and raise the original error in place of a withheld one."""
    try:
        return run()
    except WithheldError as withheld:
        original = withheld.original
    raise original


def _without_parameters(work: Callable[[], R]) -> Callable[[], R]:
    def call() -> R:
        with _withheld():
            return work()

    return call


def _may_pass(_task: Any, _task_run: Any, state: Any) -> bool:
    """Tell whether a retry may work. A user's mistake would only happen again."""
    error = state.data.original if isinstance(state.data, WithheldError) else state.data
    return not isinstance(error, PlaytellError)


def run_task(name: str, work: Callable[[], R]) -> R:
    """Run `work` as a task of the current flow. It is retried unless it fails by a user's mistake."""
    as_task = task(
        name=name,
        retries=_RETRIES,
        retry_condition_fn=_may_pass,
        cache_policy=NO_CACHE,
        **_UNRECORDED,
    )
    return _revealing(as_task(_without_parameters(work)))


def run_flow(name: str, work: Callable[[], R]) -> R:
    return _revealing(flow(name=name, **_UNRECORDED)(_without_parameters(work)))


def deployed_flow(name: str) -> Callable[[Callable[P, R]], Flow[P, R]]:
    """Decorate a flow that a runner or worker starts. It has no caller to raise to, so it prints its error."""

    def decorate(function: Callable[P, R]) -> Flow[P, R]:
        @functools.wraps(function)
        def call(*arguments: P.args, **keywords: P.kwargs) -> R:
            with _withheld():
                try:
                    return function(*arguments, **keywords)
                except Exception as error:
                    is_mistake = isinstance(error, PlaytellError)
                    note(f"{name}: {error if is_mistake else traceback.format_exc()}")
                    raise

        return flow(name=name, **_UNRECORDED)(call)

    return decorate
