"""The actors behind a pool: starting and checking them, and keeping their number in step with the cluster."""

import contextlib
import socket
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

from infra.actors.cluster import connected, is_private
from infra.errors import PlaytellError
from infra.garbage_collection import collect_seldom
from infra.progress import note
from infra.settings import setting
from infra.version import code_version

IDLE_S = 60  # on a shared cluster, actors that have had no work for this long give up their CPUs
PATIENCE_S = 30  # of waiting for CPUs, before the user is told why nothing happens
LONGEST_WAIT_S = 600  # of waiting for CPUs, which is long enough for a cluster to add a node
_COUNT_EVERY_S = 2  # how often the cluster is asked for its number of CPUs
_TRIES = 5  # failed starts in a row, for each actor, before giving up
_SAME_CODE = "Install the same playtell on every node."


class _Worker:
    """The Ray actor, which runs any function that it is sent."""

    def __init__(self) -> None:
        collect_seldom()

    def identify(self) -> tuple[str, str]:
        return socket.gethostname(), code_version()

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return function(*arguments)
        except PlaytellError as error:
            return error  # as a value, so that Ray does not wrap it in a traceback


class ActorSet:
    """The Ray actors of one pool. An actor is `ready` once it has started and shown that it runs the same code.

    Ray's own restarts are not used, since a lost node's actors would wait, with their calls, for CPUs that the
    surviving actors hold.
    """

    def __init__(self, wanted: int | None, resources: contextlib.ExitStack) -> None:
        self._wanted, self._resources = wanted, resources
        self.ready: list[Any] = []
        self._starting: dict[Any, Any] = {}  # by the Ray reference to its `identify` call
        self._lock = threading.RLock()
        self._ray: Any = None
        self._jobs = self._failed_starts = self._cpus = 0
        self._demand = 0  # actors that the jobs could use, whatever CPUs there are
        self._most = 0 if wanted or is_private() else setting("max_workers")
        self._counted_at = -float("inf")
        self._short_since: float | None = None
        self._has_warned = False
        self._idle = threading.Timer(IDLE_S, self._release_actors)

    @property
    def is_connected(self) -> bool:
        return self._ray is not None

    @property
    def ray(self) -> Any:
        """The `ray` module, which is connected when it is first used."""
        with self._lock:
            if self._ray is None:
                self._ray = self._resources.enter_context(connected(self._wanted))
                self._worker = self._ray.remote(num_cpus=1)(_Worker)
                self._resources.callback(self._release_actors, at_the_end=True)
            return self._ray

    @property
    def losses(self) -> tuple[type[Exception], ...]:
        """The errors that a call raises when its actor or its node is gone."""
        errors = self.ray.exceptions
        return errors.RayActorError, errors.ObjectLostError, errors.OutOfMemoryError

    @property
    def size(self) -> int:
        """The number of actors that was asked for, or else the cluster's recent number of CPUs."""
        with self._lock:
            if time.monotonic() > self._counted_at + _COUNT_EVERY_S:
                self._cpus = int(self.ray.cluster_resources().get("CPU", 0))
                self._counted_at = time.monotonic()
            return self._wanted or max(self._cpus, 1)

    @property
    def everyone(self) -> list[Any]:
        with self._lock:
            return [*self.ready, *self._starting.values()]

    @contextlib.contextmanager
    def at_work(self) -> Iterator[None]:
        """Keep the actors alive for the length of a job, starting them if necessary."""
        with self._lock:
            self._idle.cancel()
            self._start_missing()
            self._jobs += 1
        try:
            yield
        finally:
            with self._lock:
                self._jobs -= 1
                self._short_since = None
                if not self._jobs:
                    self._withdraw_demand()
                if not self._jobs and self.everyone and not is_private():
                    self._idle = threading.Timer(IDLE_S, self._release_actors)
                    self._idle.daemon = True
                    self._idle.start()

    def _release_actors(self, at_the_end: bool = False) -> None:
        with self._lock:
            self._idle.cancel()
            if at_the_end or not self._jobs:
                for actor in self.everyone:
                    self.ray.kill(actor)
                self.ready, self._starting = [], {}

    def ask_for_more(self) -> None:
        """Say that work is waiting. An autoscaler grows only for pending actors, so twice as many are started."""
        with self._lock:
            self._demand = min(2 * len(self.ready), self._most)

    def _withdraw_demand(self) -> None:
        self._demand = 0
        for answer in list(self._starting)[max(self.size - len(self.ready), 0) :]:
            self.ray.kill(self._starting.pop(answer))

    def _start_missing(self) -> None:
        for _ in range(max(self.size, self._demand) - len(self.ready) - len(self._starting)):
            actor = self._worker.remote()
            self._starting[actor.identify.remote()] = actor

    def replace(self, actor: Any) -> None:
        """Drop an actor that was lost. The next wait starts another in its place."""
        with self._lock:
            if actor in self.ready:
                self.ready.remove(actor)
                self.ray.kill(actor)

    def _admit(self, answer: Any) -> None:
        try:
            host, version = self.ray.get(answer)
        except self.ray.exceptions.RayError as error:
            del self._starting[answer]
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
        self.ready.append(self._starting.pop(answer))
        self._failed_starts = 0

    def _check_wait(self, needed: int) -> None:
        """Warn about a long wait for CPUs, and in the end give up. A small cluster is given time to grow."""
        if len(self.ready) >= needed:
            self._short_since, self._has_warned = None, False
            return
        self._short_since = self._short_since or time.monotonic()
        waited = time.monotonic() - self._short_since
        has = f"{len(self.ready)} of the {needed} that this needs, and the Ray cluster has {self._cpus} in all"
        if waited > LONGEST_WAIT_S:
            raise PlaytellError(
                f"Gave up waiting for CPUs. It got {has}. Add nodes, or give fewer --workers."
            )
        if not self._has_warned and (waited > PATIENCE_S or needed > self._cpus):
            note(f"Waiting up to {LONGEST_WAIT_S / 60:g} minutes for CPUs. It has {has}.")
            self._has_warned = True

    def finished(self, running: list[Any], needed: int = 1) -> list[Any]:
        """Wait briefly, and return those of the running calls that are done.

        Also admit any actors that have started.
        """
        with self._lock:
            self._start_missing()
            self._check_wait(needed)
            waited = [*self._starting, *running]
        if not waited or not self.ray.wait(waited, timeout=0.5)[0]:
            return []
        done = self.ray.wait(waited, num_returns=len(waited), timeout=0)[0]
        with self._lock:
            for answer in [one for one in done if one in self._starting]:
                self._admit(answer)
        calls = set(running)
        return [one for one in done if one in calls]
