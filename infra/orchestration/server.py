"""A private Prefect server, run as `python -m infra.orchestration.server SOCKET_FD whole|bare`."""

import socket
import sys

from infra.garbage_collection import collect_seldom
from infra.network.offline import stay_offline
from infra.orchestration.child_processes import end_with_parent


def main() -> None:
    end_with_parent()
    stay_offline()
    collect_seldom()
    import uvicorn
    from prefect.server.api.server import create_app
    from starlette.middleware.trustedhost import TrustedHostMiddleware

    from infra.network.origins import SameOriginMiddleware

    # A page whose own name points at loopback would pass as the same origin, so the host is checked too.
    app = TrustedHostMiddleware(
        SameOriginMiddleware(create_app(ephemeral=sys.argv[2] != "whole")),
        ["127.0.0.1", "localhost"],
    )
    config = uvicorn.Config(app, log_level="error", lifespan="on")
    uvicorn.Server(config).run([socket.socket(fileno=int(sys.argv[1]))])


if __name__ == "__main__":
    main()
