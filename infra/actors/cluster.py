"""Connecting to Ray: the cluster at `RAY_ADDRESS`, or a private one on loopback."""

import contextlib
import logging
import os
import secrets
import signal
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from infra.errors import PlaytellError
from infra.network.offline import stay_offline

_OBJECT_STORE_BYTES = 200 * 2**20
_LONGEST_TEMP_FOLDER = 18  # Ray adds about 70 characters, and a socket's path may have 107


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
    """Whether the cluster is this process's own, which nobody else is waiting for."""
    return os.environ.get("RAY_ADDRESS", "") in ("", "local")


def _ensure_token() -> None:
    """Ray would make this file itself, with a line on the terminal that no setting hides."""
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
    """Ctrl-C waits until the end, since a half-started Ray crashes the process when it is shut down."""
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
        for number in held[:1]:
            signal.raise_signal(number)


def _start(ray: Any, folder: str, cpus: int | None) -> None:
    quiet = {"logging_level": logging.ERROR, "log_to_driver": False}
    if is_private():
        _ensure_token()
        # At Ray's usual 15, an actor that shares a core with any busy program all but stops.
        os.environ.setdefault("RAY_worker_niceness", "0")
        with without_api_server(), _uninterrupted():
            ray.init(
                address="local",
                num_cpus=cpus,
                include_dashboard=False,
                object_store_memory=_OBJECT_STORE_BYTES,
                _temp_dir=folder,
                **quiet,
            )
        return
    try:
        ray.init(address=(address := os.environ["RAY_ADDRESS"]), **quiet)
    except (ConnectionError, ValueError, RuntimeError, ImportError) as error:
        # Whole, since the versions that do not match come after its first line.
        cause = " ".join(str(error).split())[:600] or type(error).__name__
        raise PlaytellError(
            f"Cannot join the Ray cluster at RAY_ADDRESS={address}: {cause.rstrip('.')}. "
            "Unset it to use this machine."
        ) from None


@contextlib.contextmanager
def connected(cpus: int | None = None) -> Iterator[Any]:
    """The `ray` module, connected. A connection that the caller made is used and left open."""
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
                _start(ray, folder, cpus)
            yield ray
        finally:
            ray.shutdown()
