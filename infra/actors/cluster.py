"""Connecting to Ray: the cluster at `RAY_ADDRESS`, or a private one on loopback."""

import contextlib
import logging
import os
import secrets
import shutil
import signal
import tempfile
import threading
import traceback
from collections.abc import Iterator, Sequence, Set
from pathlib import Path
from typing import Any

import psutil

from infra.errors import PlaytellError
from infra.network.offline import stay_offline
from infra.progress import note

_OBJECT_STORE_BYTES = 200 * 2**20  # only a few batches are in flight, and /dev/shm may be small
_LONGEST_TEMP_FOLDER = 18  # Ray adds about 70 characters, and a socket's path may have 107
_STARTS = 2  # attempts to start Ray before giving up
_KILL_WAIT_S = 5
_QUIET = {"logging_level": logging.ERROR, "log_to_driver": False}


@contextlib.contextmanager
def without_api_server() -> Iterator[None]:
    """Keep Ray from starting its dashboard process.

    That process probes cloud metadata addresses even with the dashboard and usage statistics off,
    and no public setting stops it. This is the one use of Ray's private API.
    """
    stay_offline()
    from ray._private.node import Node

    start = Node.start_api_server
    Node.start_api_server = lambda *args, **kwargs: None
    try:
        yield
    finally:
        Node.start_api_server = start


def is_private() -> bool:
    """Tell whether the cluster is this process's own, so that nobody else is waiting for its CPUs."""
    return os.environ.get("RAY_ADDRESS", "") in ("", "local")


def _ensure_token() -> None:
    """Create Ray's authentication token. Ray would do so itself, but with a message that no setting hides."""
    path = Path("~/.ray/auth_token").expanduser()
    if path.exists() or os.environ.keys() & {"RAY_AUTH_TOKEN", "RAY_AUTH_TOKEN_PATH"}:
        return
    with contextlib.suppress(OSError):
        path.parent.mkdir(mode=0o700, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as private:
            print(secrets.token_hex(32), end="", file=private, flush=True)
            os.link(private.name, path)


@contextlib.contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold back Ctrl-C until the end, since shutting down a half-started Ray crashes the process."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    held: list[int] = []
    usual = {
        one: signal.signal(one, lambda number, _: held.append(number))
        for one in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield
    finally:
        for one, handler in usual.items():
            signal.signal(one, handler or signal.SIG_DFL)
        if held:
            signal.raise_signal(held[0])


def _stop_half_started(ray: Any, earlier: Set[psutil.Process]) -> None:
    """Kill the processes of a node that failed while starting, which `ray.shutdown` does not know of."""
    ray.shutdown()
    package = str(Path(ray.__file__).parent)
    for child in set(psutil.Process().children(recursive=True)) - earlier:
        with contextlib.suppress(psutil.Error):
            if any(word.startswith(package) for word in child.cmdline()):
                child.kill()
                child.wait(_KILL_WAIT_S)


def _kept_logs(folder: str, errors: Sequence[Exception]) -> Path:
    """Copy the logs and the traceback of each failed start to a folder that outlives Ray's own."""
    kept = Path(tempfile.mkdtemp(prefix="playtell-ray-logs-"))
    tracebacks = ("".join(traceback.format_exception(error)) for error in errors)
    (kept / "errors.txt").write_text("\n".join(tracebacks), "utf-8")
    for logs in Path(folder).glob("session_[0-9]*/logs"):
        shutil.copytree(logs, kept / logs.parent.name)
    return kept


def _cause(error: Exception, longest: int) -> str:
    return " ".join(str(error).split())[:longest].rstrip(".") or type(error).__name__


def _start_private(ray: Any, folder: str, cpus: int | None) -> None:
    """Start Ray on loopback. On a busy machine it can miss its own deadlines, so a failed start is tried again."""
    _ensure_token()
    # At Ray's usual 15, an actor that shares a core with any busy program all but stops.
    os.environ.setdefault("RAY_worker_niceness", "0")
    earlier = set(psutil.Process().children(recursive=True))
    errors: list[Exception] = []
    while len(errors) < _STARTS:
        if errors:
            note("Ray did not start. Trying again.")
        with without_api_server(), _uninterrupted():
            try:
                ray.init(
                    address="local",
                    num_cpus=cpus,
                    include_dashboard=False,
                    object_store_memory=_OBJECT_STORE_BYTES,
                    _temp_dir=folder,
                    **_QUIET,
                )
                return
            except Exception as error:  # Ray raises this very class when it times out
                errors.append(error)
                _stop_half_started(ray, earlier)
    try:
        logs = f"Its logs are in {_kept_logs(folder, errors)}"
    except OSError as error:
        logs = f"Its logs could not be kept: {_cause(error, 100)}"
    raise PlaytellError(
        f"Ray failed to start on this machine, in {_STARTS} tries: {_cause(errors[-1], 200)}.\n"
        f"Run the command again when the machine is less busy. {logs}"
    )


def _has_local_node() -> bool:
    """A driver talks to a node's raylet through a local socket. Without one, Ray waits a minute before it fails."""
    return any(process.info["name"] == "raylet" for process in psutil.process_iter(["name"]))


def _join(ray: Any) -> None:
    address = os.environ["RAY_ADDRESS"]
    if "://" not in address and not _has_local_node():
        raise PlaytellError(
            f"RAY_ADDRESS={address} needs a node of that cluster on this machine, and no Ray node runs here.\n"
            "Run the command on the cluster, as with `ray job submit -- playtell ...`, or unset RAY_ADDRESS."
        )
    try:
        ray.init(address=address, **_QUIET)
    except (
        ConnectionError,
        ValueError,
        RuntimeError,
        ImportError,
        ray.exceptions.RayError,
    ) as error:
        # The message is kept long, since Ray names mismatched versions only after its first line.
        raise PlaytellError(
            f"Cannot join the Ray cluster at RAY_ADDRESS={address}: {_cause(error, 600)}. "
            "Check that RAY_AUTH_TOKEN is the cluster's, or unset RAY_ADDRESS to use this machine."
        ) from None


@contextlib.contextmanager
def connected(cpus: int | None = None) -> Iterator[Any]:
    """Yield the `ray` module, connected. A connection that the caller has made is used and left open."""
    stay_offline()
    import ray

    if ray.is_initialized():
        yield ray
        return
    parent = None if len(tempfile.gettempdir()) <= _LONGEST_TEMP_FOLDER else "/tmp"
    with tempfile.TemporaryDirectory(prefix="pt", dir=parent, ignore_cleanup_errors=True) as folder:
        try:
            # Ray puts the driver's folder first on the workers' path, where a user's own `sim/` or
            # `flows/` would hide ours.
            with contextlib.chdir(folder):
                if is_private():
                    _start_private(ray, folder, cpus)
                else:
                    _join(ray)
            yield ray
        finally:
            ray.shutdown()
