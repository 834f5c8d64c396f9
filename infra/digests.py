"""Identifiers that depend on content alone."""

import hashlib
import json


def canonical_json(value: object) -> str:
    """One spelling for each JSON value."""
    return json.dumps(value, sort_keys=True, separators=(",", ":"), allow_nan=False)


def digest(*parts: object) -> str:
    """An opaque 80-bit name for some JSON values."""
    return hashlib.sha256(canonical_json(parts).encode()).hexdigest()[:20]


def derive_seed(*parts: object) -> int:
    """An independent seed for each distinct `parts`, small enough to be exact in JSON."""
    return int(digest(*parts)[:13], 16)
