"""A pool of Ray actors that run any function, started only when there is work for it."""

import contextlib
import itertools
import os
import socket
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, TypeVar

from infra.actors.cluster import connected
from infra.errors import PlaytellError
from infra.progress import note
from infra.version import code_version

T = TypeVar("T")

_CALLS_PER_ACTOR = 2  # one running and one waiting, so that an actor never idles
_TRIES = 5  # for one call, or in a row at starting an actor
_PATIENCE_S = 30
_SAME_CODE = "Install the same playtell on every node."


class _Worker:
    def identify(self) -> tuple[str, str]:
        return socket.gethostname(), code_version()

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return function(*arguments)
        except PlaytellError as error:
            return error  # as a value, so that Ray does not wrap it in a traceback


class _Call(NamedTuple):
    arguments: tuple[Any, ...]
    tries: int = 0


class Pool:
    """Calls go only to actors that have started and run our code.

    Ray's own restarts are not used: a lost node's actors would wait, with their calls, for CPUs that
    the surviving actors hold.
    """

    def __init__(self, workers: int | None, resources: contextlib.ExitStack) -> None:
        self._wanted, self._resources = workers, resources
        self._ready: list[Any] = []
        self._starting: dict[Any, Any] = {}  # by the reference to its answer
        self._failed_starts = 0
        self._ray: Any = None
        self.limit: int | None = None  # on the actors that are given work

    @property
    def size(self) -> int:
        self._connect()
        return self.limit or len(self._ready) + len(self._starting)

    @property
    def is_started(self) -> bool:
        return self._ray is not None

    def _connect(self) -> None:
        if self._ray:
            return
        ray = self._resources.enter_context(connected(self._wanted))
        if not (count := self._wanted or int(ray.cluster_resources().get("CPU", 0))):
            raise PlaytellError(
                "The Ray cluster has no CPUs now. Give --workers N to wait for some."
            )
        self._ray, self._worker = ray, ray.remote(num_cpus=1)(_Worker)
        self._resources.callback(
            lambda: [ray.kill(a) for a in (*self._ready, *self._starting.values())]
        )
        for _ in range(count):
            self._add()

    def _add(self) -> None:
        actor = self._worker.remote()
        self._starting[actor.identify.remote()] = actor

    def _admit(self, answer: Any) -> None:
        try:
            host, version = self._ray.get(answer)
        except self._ray.exceptions.RayError as error:
            del self._starting[answer]
            self._add()
            self._failed_starts += 1
            if any(
                name in str(error) for name in ("ImportError", "ModuleNotFound", "PackageNotFound")
            ):
                raise PlaytellError(f"A Ray worker cannot import playtell. {_SAME_CODE}") from None
            if self._failed_starts > _TRIES * self.size:
                raise PlaytellError(f"Ray workers keep failing to start. {_SAME_CODE}") from None
            return
        if version != code_version():
            raise PlaytellError(
                f"A Ray worker on {host} runs playtell {version}, and this is {code_version()}. {_SAME_CODE}"
            )
        self._ready.append(self._starting.pop(answer))
        self._failed_starts = 0

    def _next_done(self, running: Iterable[Any]) -> Any:
        waited = [*self._starting, *running]
        if not (done := self._ray.wait(waited, timeout=None if self._ready else _PATIENCE_S)[0]):
            note("Waiting for a free CPU on the Ray cluster.")
            done = self._ray.wait(waited)[0]
        return done[0]

    def begin(self, function: Callable[[], Any]) -> None:
        """Have every actor call `function`, without waiting for it."""
        self._connect()
        for actor in (*self._ready, *self._starting.values()):
            actor.call.remote(function)

    def on_each(self, function: Callable[..., T], *arguments: Any) -> list[T]:
        """Wait for every actor that may be given work, and have each make the call."""
        while len(self._ready) < self.size:
            self._admit(self._next_done(()))
        calls = [actor.call.remote(function, *arguments) for actor in self._ready[: self.limit]]
        return list(map(self._result, calls))

    def map(self, function: Callable[..., T], calls: Iterable[tuple[Any, ...]]) -> Iterator[T]:
        """The result of each call as it finishes, with a bounded number in flight."""
        fresh = map(_Call, calls)
        waiting = deque(itertools.islice(fresh, 1))
        running: dict[Any, tuple[Any, _Call]] = {}
        free: deque[Any] = deque()
        employed: set[Any] = set()

        def hand_out() -> None:
            for actor in [a for a in self._ready[: self.limit] if a not in employed]:
                employed.add(actor)
                free.appendleft(actor)
                free.extend([actor] * (_CALLS_PER_ACTOR - 1))
            while waiting and free:
                if (actor := free.popleft()) in self._ready:
                    call = waiting.popleft()
                    running[actor.call.remote(function, *call.arguments)] = actor, call
                    waiting.extend(itertools.islice(fresh, 0 if waiting else 1))

        while waiting or running:
            self._connect()
            hand_out()
            if (done := self._next_done(running)) in self._starting:
                self._admit(done)
                continue
            actor, call = running.pop(done)
            try:
                result = self._result(done)
            except (
                self._ray.exceptions.RayActorError,
                self._ray.exceptions.ObjectLostError,
                self._ray.exceptions.OutOfMemoryError,
            ):
                waiting.appendleft(self._after_loss(actor, call))
                continue
            free.append(actor)
            hand_out()  # before the caller spends time on the result
            yield result

    def _after_loss(self, actor: Any, call: _Call) -> _Call:
        if actor in self._ready:
            self._ready.remove(actor)
            self._ray.kill(actor)
            self._add()
        if call.tries >= _TRIES:
            raise PlaytellError(
                "A Ray worker died repeatedly, perhaps for lack of memory. What has landed is "
                "kept: run the command again, with fewer --workers if need be."
            )
        return call._replace(tries=call.tries + 1)

    def _result(self, done: Any) -> Any:
        if isinstance(result := self._ray.get(done), PlaytellError):
            raise result
        return result


class InProcess(Pool):
    """The same calls, made in this process, for work too small to be worth starting Ray for."""

    size = 1
    is_started = True

    def __init__(self) -> None:
        super().__init__(1, contextlib.ExitStack())

    def map(self, function: Callable[..., T], calls: Iterable[tuple[Any, ...]]) -> Iterator[T]:
        return itertools.starmap(function, calls)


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
