"""What every reader does."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from readers.evidence import Evidence


@dataclass(frozen=True)
class Estimates:
    """One row per session and one column per trait. NaN means that none was given."""

    value: np.ndarray
    lo: np.ndarray | None = None
    hi: np.ndarray | None = None


class Reader(Protocol):
    def fit(self, evidence: Evidence, truth: np.ndarray) -> None:
        """Learn from training sessions and their traits."""

    def read(self, evidence: Evidence) -> Estimates: ...


def leave_one_out(reader: Reader, evidence: Evidence, truth: np.ndarray) -> Estimates:
    """Read each session after fitting on all the others."""
    rows, values = np.arange(len(evidence)), []
    for row in rows:
        reader.fit(evidence.take(rows != row), truth[rows != row])
        values.append(reader.read(evidence.take(rows == row)).value)
    return Estimates(np.vstack(values))
