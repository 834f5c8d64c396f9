"""Where flows report to: the server at `PREFECT_API_URL`, or a private one on loopback."""

import contextlib
import http.client
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import platformdirs

from infra.errors import PlaytellError
from infra.network.offline import stay_offline
from infra.network.ports import listening
from infra.orchestration.database import starting_database

_STARTUP_TIMEOUT_S = 180


@contextlib.contextmanager
def _private_server(home: Path, port: int | None) -> Iterator[int]:
    """Start a server and yield its port at once. Connections wait until it is ready.

    One that is given a port is for people too, and has the scheduler and the web pages.
    """
    with (
        listening("127.0.0.1", port or 0) as listener,
        (home / "server.log").open("wb") as log,
    ):
        whole, port = port is not None, listener.getsockname()[1]
        settings = {
            "PREFECT_HOME": str(home),
            "PREFECT_UI_ENABLED": str(whole),
            "PREFECT_UI_API_URL": "/api",
            "PREFECT_UI_STATIC_DIRECTORY": str(
                platformdirs.user_cache_path("playtell") / "prefect-pages"
            ),
            "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": f"http://127.0.0.1:{port}",
        }
        server = subprocess.Popen(
            [
                sys.executable,
                "-m",
                "infra.orchestration.server",
                str(listener.fileno()),
                "whole" if whole else "bare",
            ],
            cwd=home,
            env=os.environ | settings,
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


def prepare_prefect(home: Path) -> None:
    """Call before importing Prefect. Without `PREFECT_API_URL`, the user's profiles are not read."""
    stay_offline()
    os.environ.setdefault("PREFECT_LOGGING_LEVEL", "CRITICAL")  # commands report their own errors
    if not os.environ.get("PREFECT_API_URL"):
        os.environ.setdefault("PREFECT_HOME", str(home))
        # A proxy from the environment must not be asked for loopback.
        os.environ["no_proxy"] = ",".join(filter(None, [_no_proxy(), "127.0.0.1"]))


@contextlib.contextmanager
def prefect_session(
    home: Path, meanwhile: Callable[[], None] = lambda: None, port: int | None = None
) -> Iterator[str]:
    """Make flows runnable, and yield the API's address. A private server keeps its history in `home`.

    `meanwhile` is called while it is starting.
    """
    prepare_prefect(home)
    if api := os.environ.get("PREFECT_API_URL"):
        _check_users_server()
        meanwhile()
        yield api
        return
    with contextlib.ExitStack() as server:
        with starting_database(home):
            port = server.enter_context(_private_server(home, port))
            meanwhile()
            from prefect.settings import PREFECT_API_URL, temporary_settings

            _await_server(port, home)
        with temporary_settings({PREFECT_API_URL: (api := f"http://127.0.0.1:{port}/api")}):
            try:
                yield api
            finally:
                _flush_reports()


def _no_proxy() -> str | None:
    return os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
