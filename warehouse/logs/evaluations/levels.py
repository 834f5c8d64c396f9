"""Deciding which samples are the same problem, so that they can be paired.

An id that is a name is trusted. A number is not, since Inspect numbers a data set from 1 after any shuffling or
filtering. A numbered sample is matched by its content, or else by its number if that is shown to be safe.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from infra.digests import digest
from warehouse.logs.evaluations.samples import SampleRow

_SUFFIX_LENGTH = 6


class NamedSample(NamedTuple):
    """These are columns of `imported_samples`."""

    log_id: str
    task: str
    sample_id: str
    regime: str | None
    level: str
    input_digest: str
    target_digest: str


class LevelNames:
    """Names levels as TASK/SAMPLE, consistently with those that are stored.

    Attributes:
        renamed: The levels that were matched by their content, under another number.
        reworded: Those that were matched by their number alone.
        split: Those whose number was taken by a problem that they could not be matched with.
    """

    def __init__(self, stored: Iterable[NamedSample]) -> None:
        self._levels_of_content: dict[tuple[str, str, str], set[str]] = defaultdict(set)
        self._regimes_of_level: dict[str, set[str | None]] = {}
        self._logs_of_task: dict[str, dict[str, dict[str, NamedSample]]] = defaultdict(dict)
        self.renamed: set[str] = set()
        self.reworded: set[str] = set()
        self.split: set[str] = set()
        for sample in stored:
            self._note(sample)

    def _note(self, one: NamedSample) -> None:
        self._levels_of_content[one.task, one.input_digest, one.target_digest].add(one.level)
        self._regimes_of_level.setdefault(one.level, set()).add(one.regime)
        self._logs_of_task[one.task].setdefault(one.log_id, {})[one.sample_id] = one

    def _by_content(self, rows: Sequence[SampleRow]) -> dict[str, str]:
        """By sample id. Samples of one log that have the same content can be told apart only by their numbers."""
        alike = defaultdict(list)
        for row in rows:
            alike[row.task, row.input_digest, row.target_digest].append(row.sample_id)
        levels = {}
        for content, ids in alike.items():
            known = self._levels_of_content[content]
            if len(ids) == len(known) == 1:
                levels[ids[0]] = min(known)
            else:
                levels |= {one: level for one in ids for level in known if _number_in(level) == one}
        return levels

    def _by_number(self, rows: Sequence[SampleRow], is_shuffled: bool) -> dict[str, str]:
        """Another regime may reword the problems. Its numbers are trusted if every one has the same target as here."""
        if is_shuffled and len({row.target_digest for row in rows}) < 2:
            return {}
        candidates = defaultdict(set)
        for log in self._logs_of_task[rows[0].task].values():
            pairs = [(row, log[row.sample_id]) for row in rows if row.sample_id in log]
            if all(row.target_digest == other.target_digest for row, other in pairs):
                for row, other in pairs:
                    if row.regime not in self._regimes_of_level[other.level]:
                        candidates[row.sample_id].add(other.level)
        return {one: min(levels) for one, levels in candidates.items() if len(levels) == 1}

    def _new_level(self, row: SampleRow) -> str:
        level = f"{row.task}/{row.sample_id}"
        if level in self._regimes_of_level:
            level += f"~{digest(row.input_digest, row.target_digest)[:_SUFFIX_LENGTH]}"
            self.split.add(level)
        return level

    def give(self, rows: Sequence[SampleRow], is_shuffled: bool) -> None:
        """Fill in the level of each of one log's rows."""
        numbered = list(
            {
                row.sample_id: row for row in rows if row.input_digest and row.sample_id.isdigit()
            }.values()
        )
        levels = self._by_content(numbered)
        moved = {level for one, level in levels.items() if _number_in(level) != one}
        self.renamed |= moved
        if numbered and not moved:
            by_number = self._by_number(numbered, is_shuffled)
            self.reworded |= {by_number[one] for one in by_number.keys() - levels.keys()}
            levels = by_number | levels
        for row in numbered:
            levels[row.sample_id] = row.level = levels.get(row.sample_id) or self._new_level(row)
        for row in numbered:
            self._note(NamedSample._make(getattr(row, name) for name in NamedSample._fields))
        for row in rows:
            row.level = levels.get(row.sample_id, f"{row.task}/{row.sample_id}")


def _number_in(level: str) -> str:
    return level.rpartition("/")[2].partition("~")[0]
