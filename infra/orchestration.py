"""Where flows report to: the server at `PREFECT_API_URL`, or a private one on loopback."""

import contextlib
import http.client
import os
import socket
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from infra.errors import PlaytellError
from infra.offline import stay_offline

_STARTUP_TIMEOUT_S = 180


@contextlib.contextmanager
def _private_server(home: Path) -> Iterator[int]:
    """Start a server and yield its port at once. Connections wait until it is ready."""
    home.mkdir(exist_ok=True)
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        (home / "server.log").open("wb") as log,
    ):
        port = listener.getsockname()[1]
        server = subprocess.Popen(
            [sys.executable, "-m", "infra.prefect_server", str(listener.fileno())],
            cwd=home,
            env={**os.environ, "PREFECT_HOME": str(home), "PREFECT_UI_ENABLED": "false"},
            pass_fds=[listener.fileno()],
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            start_new_session=True,  # Ctrl-C must leave it up for the flow to report its end
        )
    with server:  # closes its input, then waits for it
        yield port


def _await_server(port: int, home: Path) -> None:
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=_STARTUP_TIMEOUT_S)
    try:
        connection.request("GET", "/api/health")
        connection.getresponse().read()
    except OSError:
        raise PlaytellError(f"Prefect did not start. See {home / 'server.log'}.") from None
    finally:
        connection.close()


def _check_users_server() -> None:
    from prefect import get_client

    with get_client(sync_client=True) as client:
        if problem := client.api_healthcheck():
            raise PlaytellError(
                f"Cannot reach Prefect at PREFECT_API_URL={os.environ['PREFECT_API_URL']}: "
                f"{problem}. Unset it to use a private server."
            )


def _flush_reports() -> None:
    """Send what Prefect's background workers hold while their server is still there."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    APILogWorker.drain_all(timeout=10)
    EventsWorker.drain_all(timeout=10)


@contextlib.contextmanager
def prefect_session(home: Path, meanwhile: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Make flows runnable. `meanwhile` is called while a private server is starting.

    A private server keeps its history in `home`, and the user's Prefect profiles are not read.
    """
    stay_offline()
    os.environ.setdefault("PREFECT_LOGGING_LEVEL", "CRITICAL")  # commands report their own errors
    if os.environ.get("PREFECT_API_URL"):
        _check_users_server()
        meanwhile()
        yield
        return
    os.environ.setdefault("PREFECT_HOME", str(home))
    # A proxy from the environment must not be asked for loopback.
    os.environ["no_proxy"] = ",".join(filter(None, [_no_proxy(), "127.0.0.1"]))
    with _private_server(home) as port:
        meanwhile()
        from prefect.settings import PREFECT_API_URL, temporary_settings

        _await_server(port, home)
        with temporary_settings({PREFECT_API_URL: f"http://127.0.0.1:{port}/api"}):
            try:
                yield
            finally:
                _flush_reports()


def _no_proxy() -> str | None:
    return os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
