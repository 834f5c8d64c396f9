"""A real S3 server on loopback: SeaweedFS, with its telemetry off."""

import contextlib
import json
import os
import socket
import subprocess

from pyarrow.fs import S3FileSystem

from tests.support import needs, wait_until

BUCKET = "logs"
_PARTS = ("master", "volume", "filer", "s3")


def _free_ports(count):
    with contextlib.ExitStack() as stack:
        sockets = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [one.getsockname()[1] for one in sockets]


def _takes_files(store):
    with contextlib.suppress(OSError):
        store.create_dir(BUCKET)
        with store.open_output_stream(f"{BUCKET}/.ready") as file:
            file.write(b"x")
        return True


@contextlib.contextmanager
def s3_server(folder):
    """Gives its address and a client. Its keys are those that conftest.py puts in the environment."""
    keys = {
        "accessKey": os.environ["AWS_ACCESS_KEY_ID"],
        "secretKey": os.environ["AWS_SECRET_ACCESS_KEY"],
    }
    owner = {"name": "tests", "credentials": [keys], "actions": ["Admin", "Read", "Write", "List"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [owner]}))
    names = [f"{part}.{port}" for part in _PARTS for port in ("port", "port.grpc")]
    ports = dict(zip(names, _free_ports(len(names)), strict=True))
    options = ports | {
        "ip": "127.0.0.1",
        "ip.bind": "127.0.0.1",
        "master.telemetry": "false",
        "s3.port.iceberg": 0,
        "s3.config": "s3.json",
        "dir": ".",
        "master.volumeSizeLimitMB": 16,
        "volume.max": 50,
        "volume.minFreeSpace": "0",
    }
    command = [
        needs("weed"),
        "server",
        "-s3",
        *(f"-{name}={value}" for name, value in options.items()),
    ]
    with (
        (folder / "output.txt").open("w") as output,
        subprocess.Popen(command, cwd=folder, stdout=output, stderr=output) as server,
    ):
        try:
            address = f"http://127.0.0.1:{ports['s3.port']}"
            store = S3FileSystem(
                endpoint_override=address, region="us-east-1", allow_bucket_creation=True
            )
            wait_until(lambda: _takes_files(store), 90)
            yield address, store
        finally:
            server.kill()
