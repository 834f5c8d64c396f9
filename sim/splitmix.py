"""Random numbers for kernels, by SplitMix64 (Steele, Lea and Flood, 2014).

The generator's state is the `random_state` field of any record, so each owner has its own stream.
"""

from typing import Any

import numpy as np

from infra.compiling import rule

_STEP = np.uint64(0x9E3779B97F4A7C15)
_MIX_1 = np.uint64(0xBF58476D1CE4E5B9)
_MIX_2 = np.uint64(0x94D049BB133111EB)


@rule
def uniform(owner: Any, low: float, high: float) -> float:
    """Advance the owner's stream, and return a draw from [low, high)."""
    owner.random_state += _STEP
    bits = owner.random_state
    bits = (bits ^ (bits >> np.uint64(30))) * _MIX_1
    bits = (bits ^ (bits >> np.uint64(27))) * _MIX_2
    bits = bits ^ (bits >> np.uint64(31))
    return low + (high - low) * (np.int64(bits >> np.uint64(11)) * 2.0**-53)
