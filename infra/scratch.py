"""Scratch folders in TMPDIR. Their names say whose they are, so that what a killed process left can be removed."""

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
    """A new name. Nothing is made."""
    return Path(tempfile.gettempdir()) / f"{_PREFIX}{os.getpid()}-{time.time_ns()}"


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    (path := scratch_path()).mkdir(0o700)
    try:
        yield path
    finally:
        shutil.rmtree(path, ignore_errors=True)


def clear_abandoned(parent: Path | None = None) -> None:
    import psutil

    for path in (parent or Path(tempfile.gettempdir())).glob(f"{_PREFIX}[0-9]*-*"):
        with contextlib.suppress(psutil.NoSuchProcess):
            if psutil.Process(int(path.name.split("-")[3])).status() != psutil.STATUS_ZOMBIE:
                continue
        shutil.rmtree(path, ignore_errors=True)
