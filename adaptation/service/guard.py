"""What stands before every route: the token, the limit on a body, and the metrics."""

import secrets
import time

from prometheus_client import CollectorRegistry, Histogram
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 2_000_000
_OPEN_PATHS = ("/healthz", "/openapi.json")
_TOO_LARGE = f"A request may have {MAX_BODY_BYTES:,} bytes."
_BUCKETS_S = (0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.5, 2, 10, 60)


class ServiceGuard:
    """ASGI middleware. A request that it refuses has none of its body read."""

    def __init__(self, app: ASGIApp, token: str, registry: CollectorRegistry) -> None:
        self._app, self._token = app, token.encode()
        # A route's label is its own name, so that no player's name is in the metrics.
        self._seconds = Histogram(
            "playtell_request_seconds",
            "The time taken to answer.",
            ["route", "status"],
            buckets=_BUCKETS_S,
            registry=registry,
        )

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers = Headers(scope=scope)
        scheme, _, given = headers.get("authorization", "").partition(" ")
        is_signed = scheme.lower() == "bearer" and secrets.compare_digest(
            given.strip().encode(), self._token
        )
        if not is_signed and scope["path"] not in _OPEN_PATHS:
            return JSONResponse(
                {"detail": "Send the header Authorization: Bearer TOKEN."},
                401,
                {"WWW-Authenticate": "Bearer"},
            )
        if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
            return JSONResponse({"detail": _TOO_LARGE}, 413)
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        began, received, status = time.perf_counter(), 0, 500

        async def within_limit() -> Message:
            """A body that comes in chunks has no length to check beforehand."""
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MAX_BODY_BYTES:
                raise HTTPException(413, _TOO_LARGE)
            return message

        async def noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await (self._refusal(scope) or self._app)(scope, within_limit, noting_status)
        finally:
            route = getattr(scope.get("route"), "name", "none")
            self._seconds.labels(route, status).observe(time.perf_counter() - began)
