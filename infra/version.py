"""The version of the code that is running."""

import functools
import hashlib
from importlib import metadata
from pathlib import Path

_PACKAGES = ("infra", "warehouse", "sim", "readers", "adaptation", "flows", "playtell")


@functools.cache
def code_version() -> str:
    """Give the release's number and a digest of its source, which tells edited checkouts apart."""
    root, source = Path(__file__).parent.parent, hashlib.sha256()
    for package in _PACKAGES:
        for path in sorted((root / package).rglob("*")):
            if path.suffix in (".py", ".sql", ".json", ".txt"):
                source.update(path.read_bytes())
    return f"{metadata.version('playtell')}+{source.hexdigest()[:10]}"
