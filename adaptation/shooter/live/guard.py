"""Who may reach the server: the checks on Host, Origin and the access token."""

import ipaddress
import secrets
from collections.abc import Collection
from typing import Literal
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from infra.network.origins import has_foreign_origin

MAX_BODY_BYTES = 4096
_YEAR_S = 365 * 86_400
_SameSite = Literal["lax", "strict"]
_COOKIE = "playtell-access"
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    address = _address(host)
    return host == "localhost" or bool(address and address.is_loopback)


def set_cookie(
    request: HTTPConnection, response: Response, name: str, value: str, samesite: _SameSite
) -> None:
    """Behind a TLS proxy, the browser is told never to send it in the clear."""
    is_tls = request.headers.get("x-forwarded-proto") == "https"
    response.set_cookie(name, value, _YEAR_S, secure=is_tls, httponly=True, samesite=samesite)


class Guard:
    """ASGI middleware that refuses strangers' requests, and adds security headers to the rest."""

    def __init__(self, app: ASGIApp, token: str | None, hosts: Collection[str]) -> None:
        self._app, self._token, self._hosts = app, token, {host.lower() for host in hosts}

    def _knows(self, host: str) -> bool:
        """Whether the host is ours. Any other name could be an attacker's, pointed at this machine."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        return is_loopback(name) or name in self._hosts or bool(self._token and _address(name))

    def _is_token(self, given: str) -> bool:
        return secrets.compare_digest(given.encode(errors="replace"), str(self._token).encode())

    def _refusal(self, connection: HTTPConnection) -> Response | None:
        headers, host = connection.headers, connection.headers.get("host", "")
        if not self._knows(host):
            return PlainTextResponse(
                "Unknown host. The server needs --allow-host for this name.", 403
            )
        if has_foreign_origin(headers):
            return PlainTextResponse("Requests from other sites are refused.", 403)
        length = headers.get("content-length", "0")
        if "transfer-encoding" in headers or not length.isdigit() or int(length) > MAX_BODY_BYTES:
            return PlainTextResponse(f"A request may have {MAX_BODY_BYTES} bytes.", 413)
        if not self._token:
            return None
        if self._is_token(connection.query_params.get("token", "")):
            if connection.scope["type"] == "websocket":
                return None
            # The redirect takes the token out of the address bar.
            onward = RedirectResponse("/" + connection.url.path.lstrip("/\\"), 303)
            set_cookie(connection, onward, _COOKIE, self._token, "lax")
            return onward
        if not self._is_token(connection.cookies.get(_COOKIE, "")):
            return PlainTextResponse(
                "Open the whole link that you were given, with its token.", 401
            )
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = scope["type"] != "lifespan" and self._refusal(HTTPConnection(scope))
        if refusal and scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            await (refusal or self._app)(scope, receive, send_with_headers)
