"""Choosing the Prefect server for flows: the one that Prefect's own settings name, or a private one on
loopback.

A session's address and secret are kept in Prefect's settings context, so other threads keep their own.
"""

import contextlib
import logging
import os
import urllib.request
from collections.abc import Callable, Iterator
from http import HTTPStatus
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from infra.errors import PlaytellError
from infra.network.offline import stay_offline
from infra.orchestration.access import Secret
from infra.orchestration.history import RESULTS
from infra.orchestration.private import HOST, private_server

_FLUSH_TIMEOUT_S = 10
_OR_PRIVATE = "or set PREFECT_API_URL to an empty string to use a private server"


class PrefectServer(NamedTuple):
    """The server that a session's flows report to."""

    address: str  # without credentials, so that it can be shown
    secret: Secret | None = None  # only of a private server


def _shown(api: str) -> str:
    parts = urlsplit(api)
    bare = parts._replace(netloc=parts.netloc.rpartition("@")[2], query="")
    return bare.geturl().rstrip("/").removesuffix("/api")


def _check_access(address: str) -> None:
    """Check that the server lets us in. Its health check needs no login, so this asks for something that does."""
    from prefect import get_client
    from prefect.exceptions import PrefectHTTPStatusError

    where = f"Prefect at {address} (from PREFECT_API_URL or your Prefect profile)"
    try:
        with get_client(sync_client=True) as client:
            client.read_flows(limit=1)
    except PrefectHTTPStatusError as error:
        status = error.response.status_code
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            raise PlaytellError(
                f"{where} refused access ({status}). Set PREFECT_API_AUTH_STRING, or for Prefect "
                f"Cloud run `prefect cloud login`, {_OR_PRIVATE}."
            ) from None
        raise PlaytellError(
            f"{where} answered {status}. Give the address of its API, {_OR_PRIVATE}."
        ) from None
    except Exception as error:
        # The client's transport, version check and parser each raise their own class of error.
        cause = str(error).partition("\n")[0].rstrip(".") or type(error).__name__
        raise PlaytellError(f"Cannot reach {where}: {cause}. Start it, {_OR_PRIVATE}.") from None


def _bypass_proxy() -> None:
    """Exempt loopback from any proxy, which must not see the secret. Prefect reads this only from the environment."""
    if urllib.request.getproxies() and not urllib.request.proxy_bypass(HOST):
        exempt = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
        os.environ["no_proxy"] = f"{exempt},{HOST}" if exempt else HOST


def _flush_reports() -> None:
    """Send what Prefect's background workers hold while their server is still there."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    APILogWorker.drain_all(timeout=_FLUSH_TIMEOUT_S)
    EventsWorker.drain_all(timeout=_FLUSH_TIMEOUT_S)


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    """Silence Prefect's logs unless the user asks for them, since commands report their own progress and errors."""
    import prefect.main  # noqa: F401  (importing it sets the level)

    logger = logging.getLogger("prefect")
    before = logger.level
    if not os.environ.get("PREFECT_LOGGING_LEVEL"):
        logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        logger.setLevel(before)


@contextlib.contextmanager
def prefect_session(
    home: Path, meanwhile: Callable[[], None] = lambda: None, port: int | None = None
) -> Iterator[PrefectServer]:
    """Make flows runnable in this context. A private server keeps its history in `home`.

    `meanwhile` is called while it is starting.
    """
    stay_offline()
    from prefect.settings import get_current_settings, temporary_settings

    settings = get_current_settings()
    if settings.api.url:
        with _quiet():
            server = PrefectServer(_shown(settings.api.url))
            _check_access(server.address)
            meanwhile()
            yield server
        return

    _bypass_proxy()
    given = settings.server.api.auth_string
    chosen = Secret(given.get_secret_value()) if given else None
    with private_server(home, port, chosen, meanwhile) as (api, secret), _quiet():
        private: dict[Any, object] = {
            "api.url": api,
            "api.auth_string": secret.value,
            "results.local_storage_path": home / RESULTS,
        }
        with temporary_settings(private):
            try:
                yield PrefectServer(_shown(api), secret)
            finally:
                _flush_reports()
