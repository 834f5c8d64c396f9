"""A private Prefect server, run as `python -m infra.orchestration.server SOCKET_FD whole|bare`.

It exits when its standard input closes, so it cannot outlive the process that started it.
"""

import os
import socket
import sys
import threading

from infra.garbage import collect_seldom


def _exit_with_parent() -> None:
    sys.stdin.buffer.read()
    os._exit(0)


def main() -> None:
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    collect_seldom()
    import uvicorn
    from prefect.server.api.server import create_app
    from starlette.middleware.trustedhost import TrustedHostMiddleware

    # It has no login, so it must not answer to a name that a web page has pointed at loopback.
    app = TrustedHostMiddleware(
        create_app(ephemeral=sys.argv[2] != "whole"), ["127.0.0.1", "localhost"]
    )
    config = uvicorn.Config(app, log_level="error", lifespan="on")
    uvicorn.Server(config).run([socket.socket(fileno=int(sys.argv[1]))])


if __name__ == "__main__":
    main()
