"""How kernels are compiled and cached.

No kernel uses `fastmath`. Those of games do not use libm either, so every processor plays the same record.
"""

import functools
import hashlib
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
import platformdirs

F = TypeVar("F", bound=Callable[..., Any])

# Kernels allocate nothing and never divide by zero, so they need no reference counts or checks.
_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


@functools.cache
def cache_folder(package: str) -> Path:
    """Where a package's compiled kernels are kept, named after every source they could depend on.

    Numba checks only the file of the function it caches, and would serve stale code after a change
    to a callee in another file. A kernel must therefore call only kernels of its own package.
    """
    sources = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    sources.update(Path(__file__).read_bytes())
    for path in sorted((Path(__file__).parents[1] / package).rglob("*.py")):
        source = path.read_bytes()
        if b"infra.compiling" in source or path.name in ("constants.py", "layout.py"):
            sources.update(source)
    folder = platformdirs.user_cache_path("playtell") / "kernels" / sources.hexdigest()[:16]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return Path(tempfile.mkdtemp(prefix="playtell-kernels-"))
    return folder


def rule(function: F) -> F:
    """Compile a function that only other compiled functions call."""
    return numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)


def entry(function: F) -> F:
    """Compile a function that Python calls, and keep the result on disk."""
    users_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(cache_folder(function.__module__.partition(".")[0]))
    try:
        return numba.njit(cache=True, nogil=True, **_OPTIONS)(function)
    finally:
        numba.config.CACHE_DIR = users_folder
