"""Random numbers for kernels: SplitMix64, with its state in the `chance` field of any record."""

from typing import Any

import numpy as np

from sim.compiling import rule

_STEP = np.uint64(0x9E3779B97F4A7C15)
_MIX_1 = np.uint64(0xBF58476D1CE4E5B9)
_MIX_2 = np.uint64(0x94D049BB133111EB)


@rule
def uniform(owner: Any, low: float, high: float) -> float:
    """The owner's next draw from [low, high)."""
    owner.chance += _STEP
    bits = owner.chance
    bits = (bits ^ (bits >> np.uint64(30))) * _MIX_1
    bits = (bits ^ (bits >> np.uint64(27))) * _MIX_2
    bits = bits ^ (bits >> np.uint64(31))
    return low + (high - low) * (np.int64(bits >> np.uint64(11)) * 2.0**-53)
