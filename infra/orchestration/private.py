"""Starting a private Prefect server on loopback, which keeps its history in a folder of the workspace."""

import contextlib
import http.client
import os
from collections.abc import Callable, Iterator
from pathlib import Path

import platformdirs

from infra.errors import PlaytellError
from infra.network.ports import listening
from infra.orchestration.access import OTHERS, Secret, make_private_folder, secret_of
from infra.orchestration.child_processes import start_child
from infra.orchestration.database import starting_database
from infra.orchestration.history import SERVER_LOG

HOST = "127.0.0.1"
_STARTUP_TIMEOUT_S = 180


def _environment(home: Path, has_pages: bool, secret: Secret) -> dict[str, str]:
    """Build the server's environment. The user's own Prefect settings could move the history, so they are left out."""
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")
    }
    pages = platformdirs.user_cache_path("playtell") / "prefect-pages"
    return inherited | {
        "PREFECT_HOME": str(home),
        "PREFECT_SERVER_API_AUTH_STRING": secret.value,
        "PREFECT_UI_ENABLED": str(has_pages),
        "PREFECT_UI_API_URL": "/api",
        "PREFECT_UI_STATIC_DIRECTORY": str(pages),
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
    }


@contextlib.contextmanager
def _server_process(home: Path, port: int | None, secret: Secret) -> Iterator[int]:
    """Start a server and yield its port at once. Connections wait until it is ready."""
    is_whole = port is not None
    # Appending lets the log be emptied while the server runs.
    with listening(HOST, port or 0) as listener, (home / SERVER_LOG).open("ab") as log:
        log.truncate(0)
        port = listener.getsockname()[1]
        server = start_child(
            "infra.orchestration.server",
            str(listener.fileno()),
            "whole" if is_whole else "bare",
            cwd=home,
            env=_environment(home, is_whole, secret),
            pass_fds=[listener.fileno()],
            stdout=log,
            stderr=log,
            umask=OTHERS,
        )
    with server:  # closes its input, then waits for it
        yield port


def _await_server(port: int, home: Path) -> None:
    connection = http.client.HTTPConnection(HOST, port, timeout=_STARTUP_TIMEOUT_S)
    try:
        connection.request("GET", "/api/health")
        connection.getresponse().read()
    except OSError:
        raise PlaytellError(f"Prefect did not start. See {home / SERVER_LOG}.") from None
    finally:
        connection.close()


@contextlib.contextmanager
def private_server(
    home: Path, port: int | None, chosen: Secret | None, meanwhile: Callable[[], None]
) -> Iterator[tuple[str, Secret]]:
    """Yield the API's address and its secret, which is a random one unless the user has `chosen` one.

    A server that is given a port is for people too, and has the scheduler and the web pages.
    """
    make_private_folder(home)
    with contextlib.ExitStack() as server:
        with starting_database(home):
            secret = chosen or secret_of(home)
            port = server.enter_context(_server_process(home, port, secret))
            meanwhile()
            _await_server(port, home)
        yield f"http://{HOST}:{port}/api", secret
