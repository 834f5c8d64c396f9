"""Refusing what a browser sends on behalf of another site."""

from http import HTTPStatus

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose


def has_foreign_origin(headers: Headers) -> bool:
    """Tell whether a request comes from another site's page.

    Programs other than browsers send no Origin. Behind a TLS proxy, the Origin of our own pages is https.
    """
    host = headers.get("host", "")
    return headers.get("origin") not in (None, f"http://{host}", f"https://{host}")


class SameOriginMiddleware:
    """Answers 403 to a foreign Origin. CORS would only hide the reply, and ignores WebSockets."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or not has_foreign_origin(Headers(scope=scope)):
            await self._app(scope, receive, send)
        elif scope["type"] == "websocket":
            await WebSocketClose()(scope, receive, send)
        else:
            refusal = PlainTextResponse("Foreign origin", HTTPStatus.FORBIDDEN)
            await refusal(scope, receive, send)
