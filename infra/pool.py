"""A pool of Ray actors that run any function, started only when there is work for it."""

import contextlib
import itertools
import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from infra.cluster import connected
from infra.errors import PlaytellError

T = TypeVar("T")

_CALLS_PER_ACTOR = 2  # one running and one waiting, so that an actor never idles
_RESTARTS = 5


class _Worker:
    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return function(*arguments)
        except PlaytellError as error:
            return error  # as a value, so that Ray does not wrap it in a traceback


class Pool:
    def __init__(self, workers: int | None, resources: contextlib.ExitStack) -> None:
        self._wanted, self._resources = workers, resources
        self._actors: list[Any] = []
        self._ray: Any = None

    @property
    def size(self) -> int:
        return len(self._started())

    def _started(self) -> list[Any]:
        if not self._actors:
            ray = self._ray = self._resources.enter_context(connected(self._wanted))
            cpus = int(ray.cluster_resources().get("CPU", 0))
            if not cpus:
                raise PlaytellError("The Ray cluster has no CPUs to play on.")
            # More actors than CPUs would wait for ever.
            count = min(self._wanted or cpus, cpus)
            options = {"num_cpus": 1, "max_restarts": _RESTARTS, "max_task_retries": _RESTARTS}
            worker = ray.remote(**options)(_Worker)
            self._actors = [worker.remote() for _ in range(count)]
            for actor in self._actors:
                self._resources.callback(ray.kill, actor)
        return self._actors

    def begin(self, function: Callable[[], Any]) -> None:
        """Have every actor call `function`, without waiting for it."""
        for actor in self._started():
            actor.call.remote(function)

    def map(self, function: Callable[..., T], calls: Iterable[tuple[Any, ...]]) -> Iterator[T]:
        """The result of each call as it finishes, with a bounded number in flight."""
        calls = iter(calls)
        first = next(calls, None)
        if first is None:
            return
        calls = itertools.chain([first], calls)
        free = self._started() * _CALLS_PER_ACTOR
        running: dict[Any, Any] = {}
        while True:
            for arguments in itertools.islice(calls, len(free)):
                actor = free.pop()
                running[actor.call.remote(function, *arguments)] = actor
            if not running:
                return
            (done,), _ = self._ray.wait(list(running))
            free.append(running.pop(done))
            yield self._result(done)

    def _result(self, done: Any) -> Any:
        try:
            result = self._ray.get(done)
        except self._ray.exceptions.RayActorError:
            raise PlaytellError(
                "A Ray worker died repeatedly, perhaps for lack of memory. What has landed is "
                "kept: run the command again, with fewer --workers if need be."
            ) from None
        if isinstance(result, PlaytellError):
            raise result
        return result


_open_pools: list[Pool] = []


@contextlib.contextmanager
def actor_pool(workers: int | None = None) -> Iterator[Pool]:
    """The process's pool. Nested uses share the outermost one, which stops its actors at the end."""
    if _open_pools:
        yield _open_pools[0]
        return
    # One thread each: the actors are the parallelism.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    with contextlib.ExitStack() as resources:
        _open_pools.append(Pool(workers, resources))
        resources.callback(_open_pools.clear)
        yield _open_pools[0]
