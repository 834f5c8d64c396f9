"""nginx on loopback, with a certificate of its own and the configuration that the manual gives."""

import contextlib
import re
import socket
import subprocess
from pathlib import Path

from tests.support import needs, wait_until

HOST = "play.localhost"  # browsers take it for loopback without a lookup, and the server does not
_MANUAL = Path(__file__).parent.parent / "docs/play.md"
_TEMPORARY = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"


def _configuration(folder, port, upstream):
    (server,) = re.findall(r"```nginx\n(.*?)```", _MANUAL.read_text("utf-8"), re.DOTALL)
    ours = {
        "listen 443": f"listen 127.0.0.1:{port}",
        "play.example.org": HOST,
        "/etc/ssl": str(folder),
        "http://127.0.0.1:8765": upstream,
    }
    for theirs, replacement in ours.items():
        assert theirs in server
        server = server.replace(theirs, replacement)
    paths = "".join(f"{kind}_temp_path {folder};\n" for kind in _TEMPORARY)
    process = f"daemon off; master_process off; pid {folder}/pid; events {{}}"
    return f"{process}\nhttp {{\naccess_log off;\n{paths}{server}}}"


@contextlib.contextmanager
def tls_proxy(upstream, folder):
    """Yields its address."""
    folder.mkdir()
    certify = f"req -x509 -newkey rsa:2048 -nodes -subj /CN={HOST} -keyout play.key -out play.crt"
    subprocess.run(
        [needs("openssl"), *certify.split()], cwd=folder, check=True, capture_output=True
    )
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (folder / "nginx.conf").write_text(_configuration(folder, port, upstream))
    command = [needs("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
    with subprocess.Popen(command) as nginx:
        try:
            wait_until(lambda: (folder / "pid").exists() or nginx.poll() is not None)
            assert nginx.poll() is None
            yield f"https://{HOST}:{port}"
        finally:
            nginx.terminate()
