"""Deciding which samples are the same problem, so that they can be paired.

A sample's id is not enough. A data set with no ids of its own is numbered from 1, after any shuffling or filtering.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from warehouse.logs.evaluations.samples import SampleRow

_SUFFIX_LENGTH = 6


class LevelNames:
    """Names levels as TASK/SAMPLE, consistently with those that are stored.

    Attributes:
        renamed: The levels that were matched by their input, under an id that was not their own.
        split: Those whose id had stood for another input in the same regime.
    """

    def __init__(self, stored: Iterable[Mapping[str, Any]]) -> None:
        self._levels_of_input: dict[tuple[str, str], set[str]] = defaultdict(set)
        self._inputs_of_level: dict[tuple[str, str | None], set[str]] = defaultdict(set)
        self.renamed: set[str] = set()
        self.split: set[str] = set()
        for row in stored:
            self._note(row["task"], row["level"], row["regime"], row["input_digest"])

    def _note(self, task: str, level: str, regime: str | None, input_digest: str | None) -> None:
        if input_digest:
            self._levels_of_input[task, input_digest].add(level)
            self._inputs_of_level[level, regime].add(input_digest)

    def _name(self, row: SampleRow, is_unique: bool) -> str:
        """Another regime may word the same problem differently, so there an id is trusted."""
        by_id = f"{row.task}/{row.sample_id}"
        if not row.input_digest:
            return by_id
        by_input = self._levels_of_input[row.task, row.input_digest]
        if by_id in by_input:
            return by_id
        if is_unique and len(by_input) == 1:
            self.renamed |= by_input
            return min(by_input)
        if self._inputs_of_level[by_id, row.regime]:
            self.split.add(level := f"{by_id}~{row.input_digest[:_SUFFIX_LENGTH]}")
            return level
        return by_id

    def give(self, rows: Sequence[SampleRow]) -> None:
        """Fill in the level of each of one log's rows."""
        ids_of_input = defaultdict(set)
        for row in rows:
            ids_of_input[row.input_digest].add(row.sample_id)
        for row in rows:
            row.level = self._name(row, is_unique=len(ids_of_input[row.input_digest]) == 1)
        for row in rows:
            self._note(row.task, row.level, row.regime, row.input_digest)
