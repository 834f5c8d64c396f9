"""Listening on a port, with an error that says what to change."""

import errno
import os
import socket

from infra.errors import PlaytellError


def listening(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise PlaytellError(
                f"Port {port} is in use. Choose another with --port, or --port 0 for any."
            ) from None
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "unknown host"
        raise PlaytellError(
            f"Cannot listen on {host}, port {port}: {cause}. Check --host and --port."
        ) from None
    # Its connections inherit this. Without it, an answer that is sent in two parts waits 40 ms between them.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def web_address(listener: socket.socket) -> str:
    """Give the address at which a browser can reach a listening socket."""
    host, port = listener.getsockname()[:2]
    if host in ("0.0.0.0", "::"):
        host = socket.gethostname()
    elif ":" in host:
        host = f"[{host}]"
    return f"http://{host}:{port}"
