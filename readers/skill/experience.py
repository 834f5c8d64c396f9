"""Attempts as arrays, with what each player had done before each of them."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from infra.compiling import entry, rule

NO_TOPIC = -1
# A player's skill in a topic is remembered until they have played this many other topics. The cost of an
# attempt grows with the square of this.
MOST_TOPICS_REMEMBERED = 24
_ROWS_IN_A_PART = 50_000  # which bounds the memory of a pass


class Attempts(NamedTuple):
    """One entry for each row of a log, player by player in the order played.

    Players, levels and topics are numbered. A row with no tries is a question: it asks what would happen if that
    level came next, and changes nothing. A player's questions must follow their attempts.
    """

    player: np.ndarray
    level: np.ndarray
    topic: np.ndarray
    tries: np.ndarray
    wins: np.ndarray
    starts_session: np.ndarray

    def take(self, rows: np.ndarray | slice) -> Self:
        return type(self)(*(column[rows] for column in self))

    def first_rows(self) -> np.ndarray:
        """Each player's first row."""
        return np.flatnonzero(np.diff(self.player, prepend=-1))

    def rows_of_parts(self) -> Iterator[slice]:
        """Divide the rows into parts of about one size, each with whole players."""
        firsts = self.first_rows()
        starts = firsts[np.flatnonzero(np.diff(firsts // _ROWS_IN_A_PART, prepend=-1))]
        return map(slice, starts, [*starts[1:], len(self.player)])

    def parts(self) -> Iterator[Self]:
        return map(self.take, self.rows_of_parts())


class Experience(NamedTuple):
    """What came before each row of some `Attempts`.

    Attributes:
        practice: The player's earlier attempts at any level.
        topic_practice: Those in this topic.
        topics: The number of topics that they have met, this one included.
        losses: Their earlier losses at this level.
        wins: Their earlier wins at it.
        elapsed: The number of attempts in their previous row, which is 0 at their first.
        starts_streak: Whether their previous row was of another level or session. A *streak* is a run of
            attempts by one player at one level.
        topic_slot: Which of the remembered topics this is, or `NO_TOPIC`.
        starts_topic: Whether the topic is not among those that are remembered.
    """

    practice: np.ndarray
    topic_practice: np.ndarray
    topics: np.ndarray
    losses: np.ndarray
    wins: np.ndarray
    elapsed: np.ndarray
    starts_streak: np.ndarray
    topic_slot: np.ndarray
    starts_topic: np.ndarray


@entry
def _sum_earlier(
    player: np.ndarray, group: np.ndarray, amount: np.ndarray, totals: np.ndarray, sums: np.ndarray
) -> None:
    """Fill `sums` with the amounts in each player's earlier rows of the same group. `totals` starts at zero."""
    first = 0
    for row in range(len(player)):
        if player[row] != player[first]:
            for earlier in range(first, row):
                totals[group[earlier]] = 0
            first = row
        sums[row] = totals[group[row]]
        totals[group[row]] += amount[row]


def _earlier(attempts: Attempts, group: np.ndarray, amount: np.ndarray) -> np.ndarray:
    sums, totals = np.empty(len(group), np.float32), np.zeros(group.max() + 1)
    _sum_earlier(attempts.player, group, amount, totals, sums)
    return sums


@rule
def _slot_for(topic: int, held: np.ndarray, last_used: np.ndarray) -> int:
    """The slot that holds the topic, or else the one that was used longest ago."""
    oldest = 0
    for slot in range(len(held)):
        if held[slot] == topic:
            return slot
        if last_used[slot] < last_used[oldest]:
            oldest = slot
    return oldest


@entry
def _follow_rows(
    attempts: Attempts, held: np.ndarray, last_used: np.ndarray, found: Experience
) -> None:
    """Fill in all of `found` that depends on the previous row, or on the topics that are remembered."""
    previous = -1
    for row in range(len(attempts.player)):
        if row == 0 or attempts.player[row] != attempts.player[row - 1]:
            previous = -1
            held[:] = NO_TOPIC
            last_used[:] = -1
        if previous >= 0:
            found.elapsed[row] = attempts.tries[previous]
            is_same_level = attempts.level[row] == attempts.level[previous]
            found.starts_streak[row] = attempts.starts_session[row] or not is_same_level
        topic, is_played = attempts.topic[row], attempts.tries[row] > 0
        if topic != NO_TOPIC and len(held):
            slot = _slot_for(topic, held, last_used)
            found.topic_slot[row] = slot
            found.starts_topic[row] = held[slot] != topic
            if is_played:
                held[slot], last_used[slot] = topic, row
        if is_played:
            previous = row


def experience_of(attempts: Attempts, topic_slots: int) -> Experience:
    """`topic_slots` is the number of topics that a player is remembered in."""
    rows, has_topic = len(attempts.player), attempts.topic != NO_TOPIC
    at_any_level = np.zeros_like(attempts.level)
    topic_practice = _earlier(attempts, attempts.topic - NO_TOPIC, attempts.tries) * has_topic
    is_new_topic = (has_topic & (topic_practice == 0)).astype(np.int32)
    found = Experience(
        practice=_earlier(attempts, at_any_level, attempts.tries),
        topic_practice=topic_practice,
        topics=np.add(
            _earlier(attempts, at_any_level, is_new_topic), is_new_topic, dtype=np.float32
        ),
        losses=_earlier(attempts, attempts.level, attempts.tries - attempts.wins),
        wins=_earlier(attempts, attempts.level, attempts.wins),
        elapsed=np.zeros(rows, np.float32),
        starts_streak=np.ones(rows, bool),
        topic_slot=np.full(rows, NO_TOPIC, np.int8),
        starts_topic=np.zeros(rows, bool),
    )
    held, last_used = np.empty((2, topic_slots), np.int64)
    _follow_rows(attempts, held, last_used, found)
    return found
