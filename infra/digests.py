"""Identifiers that depend on content alone."""

import hashlib
import json
from collections.abc import Iterable

_ENCODER = json.JSONEncoder(
    sort_keys=True, separators=(",", ":"), allow_nan=False, check_circular=False
)


def canonical_json(value: object) -> str:
    """Write a value as JSON in such a way that equal values always give the same text."""
    return _ENCODER.encode(value)


def digest(*parts: object) -> str:
    """Hash some JSON values to an opaque 80-bit identifier."""
    return hashlib.sha256(canonical_json(parts).encode()).hexdigest()[:20]


def derive_seed(*parts: object) -> int:
    """Derive an independent seed from each distinct `parts`. It is small enough to be exact in JSON."""
    return int(digest(*parts)[:13], 16)


def derive_seeds(seed: int, names: Iterable[str]) -> list[int]:
    """Give `derive_seed(seed, name)` for each name, several times faster than calling it for each."""
    texts = (f"[{seed},{_ENCODER.encode(name)}]" for name in names)
    return [int(hashlib.sha256(text.encode()).hexdigest()[:13], 16) for text in texts]
