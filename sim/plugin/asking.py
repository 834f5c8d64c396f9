"""Playing a plug-in with choices that come from outside, one at a time.

`play` cannot be paused, so it is run again from its start for each new choice. It is reproducible, so it comes back
to where it stopped.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from sim.plugin.recording import Details
from warehouse.query.decisions import Decision


class Question(NamedTuple):
    before: Sequence[Decision]
    kind: str
    offered: list[str]
    state: Details


class Unanswered(BaseException):
    """Stops `play`, whose own `except Exception` must not catch it."""

    def __init__(self, question: Question) -> None:
        self.question = question


class Answering:
    """Takes the place of the `Player`. `answer` gives the choice, or None if it is not yet known."""

    def __init__(self, answer: Callable[[Question], str | None]) -> None:
        self._answer = answer

    def choose(self, before: list[Decision], kind: str, offered: list[str], state: Details) -> str:
        question = Question(before, kind, offered, state)
        chosen = offered[0] if len(offered) == 1 else self._answer(question)
        if chosen is None:
            raise Unanswered(question)
        return chosen

    def result_of(self, kind: str, chosen: str) -> Details:
        return {}
