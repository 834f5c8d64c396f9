"""A pool of Ray actors that run any function, started only when there is work for it."""

import contextlib
import itertools
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, TypeVar

from threadpoolctl import threadpool_limits

from infra.actors.actor_set import ActorSet
from infra.errors import PlaytellError

T = TypeVar("T")

_CALLS_PER_ACTOR = 2  # one running and one waiting, so that an actor never idles
_WORTH_GROWING_S = 5  # A shorter job would be over before a new node came.
_TRIES = 5  # times that one call may lose its actor before the job stops


class _Call(NamedTuple):
    arguments: tuple[Any, ...]
    tries: int = 0


def _numbered(number: int, function: Callable[..., T], *arguments: Any) -> tuple[int, T]:
    return number, function(*arguments)


class Pool:
    """Runs function calls on Ray actors, and repeats those whose actor is lost. Several threads may use it at once."""

    def __init__(self, workers: int | None, resources: contextlib.ExitStack) -> None:
        self._actors = ActorSet(workers, resources)
        self.limit: int | None = None  # on the actors that are given work
        self.stopped = threading.Event()  # while it is set, whoever waits here is interrupted

    @property
    def size(self) -> int:
        return self.limit or self._actors.size

    @property
    def is_started(self) -> bool:
        return self._actors.is_connected

    def share(self, value: Any) -> Any:
        """Store a large value in Ray, and return a reference to it, so that each node is sent it only once."""
        return self._actors.ray.put(value)

    def begin(self, function: Callable[[], Any]) -> None:
        """Have every actor call `function`, without waiting for it."""
        with self._actors.at_work():
            for actor in self._actors.everyone:
                actor.call.remote(function)

    def on_each(self, function: Callable[..., T], *arguments: Any) -> list[T]:
        """Make the call on every actor that may be given work, waiting for any that have not started."""
        with self._actors.at_work():
            while len(self._actors.ready) < self.size:
                self._actors.finished([], needed=self.size)
            actors = self._actors.ready[: self.limit]
            return [*map(self._result, [one.call.remote(function, *arguments) for one in actors])]

    def map(self, function: Callable[..., T], calls: Iterable[tuple[Any, ...]]) -> Iterator[T]:
        """Yield the result of each call as it finishes, with a bounded number of calls in flight."""
        return itertools.chain.from_iterable(self.waves(function, calls))

    def map_in_order(
        self,
        function: Callable[..., T],
        calls: Iterable[tuple[Any, ...]],
        advance: Callable[[int], None] = lambda _count: None,
    ) -> list[T]:
        """The results in the order of the calls. `advance` is told as each one finishes.

        No call waits at an actor, so that a few long ones of unequal length are shared out evenly.
        """
        numbered = ((number, function, *arguments) for number, arguments in enumerate(calls))
        results: dict[int, T] = {}
        for number, result in itertools.chain.from_iterable(self.waves(_numbered, numbered, 1)):
            results[number] = result
            advance(1)
        return [results[number] for number in sorted(results)]

    def waves(
        self,
        function: Callable[..., T],
        calls: Iterable[tuple[Any, ...]],
        calls_per_actor: int = _CALLS_PER_ACTOR,
    ) -> Iterator[list[T]]:
        """Do as `map` does, but yield the results that are ready at the same time as one list."""
        fresh = map(_Call, calls)
        waiting = deque(itertools.islice(fresh, 1))
        if not waiting:
            return
        actors = self._actors
        # Each call in flight, with its actor, by its Ray reference.
        running: dict[Any, tuple[Any, _Call]] = {}
        free: deque[Any] = deque()  # an actor appears once for each further call that it can take
        employed: set[Any] = set()

        def hand_out() -> None:
            ready = dict.fromkeys(actors.ready[: self.limit])
            for actor in [one for one in ready if one not in employed]:
                employed.add(actor)
                free.appendleft(actor)
                free.extend([actor] * (calls_per_actor - 1))
            while waiting and free:
                actor = free.popleft()
                if actor in ready:
                    call = waiting.popleft()
                    running[actor.call.remote(function, *call.arguments)] = actor, call
                    if not waiting:
                        waiting.extend(itertools.islice(fresh, 1))

        with actors.at_work():
            began = time.monotonic()
            hand_out()
            while waiting or running:
                if self.stopped.is_set():
                    raise KeyboardInterrupt
                if waiting and not self.limit and time.monotonic() > began + _WORTH_GROWING_S:
                    actors.ask_for_more()
                results, mistake = [], None
                for done in actors.finished(list(running)):
                    actor, call = running.pop(done)
                    try:
                        results.append(self._result(done))
                        free.append(actor)
                    except actors.losses:
                        waiting.appendleft(self._after_loss(actor, call))
                    except PlaytellError as error:
                        mistake = error
                hand_out()  # before the caller spends time on the results
                if results:
                    yield results
                if mistake:
                    raise mistake

    def _after_loss(self, actor: Any, call: _Call) -> _Call:
        self._actors.replace(actor)
        if call.tries >= _TRIES:
            raise PlaytellError(
                "A Ray worker died repeatedly, perhaps for lack of memory. Finished work is "
                "kept: run the command again, with fewer --workers if need be."
            )
        return call._replace(tries=call.tries + 1)

    def _result(self, done: Any) -> Any:
        result = self._actors.ray.get(done)
        if isinstance(result, PlaytellError):
            raise result
        return result


class InProcess(Pool):
    """A pool that makes its calls in this process, for work that is too small to be worth starting Ray."""

    size = 1
    is_started = True

    def __init__(self) -> None:
        super().__init__(1, contextlib.ExitStack())

    def share(self, value: Any) -> Any:
        return value

    def waves(
        self,
        function: Callable[..., T],
        calls: Iterable[tuple[Any, ...]],
        calls_per_actor: int = _CALLS_PER_ACTOR,
    ) -> Iterator[list[T]]:
        return ([function(*arguments)] for arguments in calls)


_open_pools: list[Pool] = []


@contextlib.contextmanager
def actor_pool(workers: int | None = None) -> Iterator[Pool]:
    """Open the process's pool. Nested uses share the outermost one, which stops its actors at the end."""
    if _open_pools:
        yield _open_pools[0]
        return
    # One thread each, since the actors are the parallelism. A library reads these as it loads, so
    # those that this process has loaded already are told directly.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    with contextlib.ExitStack() as resources:
        resources.enter_context(threadpool_limits(1))
        _open_pools.append(Pool(workers, resources))
        resources.callback(_open_pools.clear)
        yield _open_pools[0]
