"""Scratch folders in TMPDIR. Each is named after its process, so that one left by a killed process can be removed."""

import contextlib
import os
import platform
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from infra.digests import digest

_PREFIX = f"playtell-scratch-{digest(platform.node())[:6]}-"


def scratch_path() -> Path:
    """Choose a new path for a scratch folder, without making it."""
    return Path(tempfile.gettempdir()) / f"{_PREFIX}{os.getpid()}-{time.time_ns()}"


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    path = scratch_path()
    path.mkdir(0o700)
    try:
        yield path
    finally:
        shutil.rmtree(path, ignore_errors=True)


def clear_abandoned(parent: Path | None = None) -> None:
    """Remove this machine's scratch folders whose processes have ended."""
    import psutil

    for path in (parent or Path(tempfile.gettempdir())).glob(f"{_PREFIX}[0-9]*-*"):
        process_id = int(path.name.removeprefix(_PREFIX).partition("-")[0])
        with contextlib.suppress(psutil.NoSuchProcess):
            if psutil.Process(process_id).status() != psutil.STATUS_ZOMBIE:
                continue
        shutil.rmtree(path, ignore_errors=True)
