"""Forecasting attempts under a game's stored skill model, from what the warehouse holds and what has come since."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from readers.skill import model as skill_model
from readers.skill.attempts import AttemptLog
from readers.skill.experience import NO_TOPIC, Attempts
from readers.skill.stored import SkillModel
from readers.skill.tracking import JUMP_PROBABILITY_OF_FORECASTS, Track, track


class RecentAttempt(NamedTuple):
    """One that is not in the warehouse yet. Names are spelled as they would be stored."""

    level: str
    tries: int
    wins: int
    topic: str | None
    starts_session: bool


class ForecastRequest(NamedTuple):
    player: str | None
    recent: Sequence[RecentAttempt]
    levels: Sequence[str]  # to be forecast
    starts_session: bool  # whether the attempt that is forecast would


class SkillEstimate(NamedTuple):
    mean: float
    sd: float


class SkillForecaster:
    """Holds a game's attempts in memory. Levels and topics are numbered as in the log, and new ones after those."""

    def __init__(self, model: SkillModel, log: AttemptLog) -> None:
        self.model, self._attempts, self._session_ids = model, log.attempts, log.session_ids
        self._level_numbers = {name: number for number, name in enumerate(log.levels)}
        self._topic_numbers: dict[str | None, int] = {name: i for i, name in enumerate(log.topics)}
        # The last entry stands for any level that has never been attempted.
        self._levels = model.levels.take(
            np.array([*(model.numbers.get(one, -1) for one in log.levels), -1])
        )
        self._player_numbers = {name: number for number, name in enumerate(log.players)}
        self._bounds = np.append(log.attempts.first_rows(), len(log.attempts.player))
        self._last_sessions = np.cumsum(log.attempts.starts_session)[self._bounds[1:] - 1] - 1

    def knows(self, player: str | None) -> bool:
        return player in self._player_numbers

    def sessions_of(self, player: str) -> list[str]:
        """The ids of the player's stored sessions, in order."""
        number = self._player_numbers.get(player)
        if number is None:
            return []
        first = self._last_sessions[number - 1] + 1 if number else 0
        return self._session_ids[first : self._last_sessions[number] + 1].to_pylist()

    def usual_topic(self, level: str) -> str | None:
        return self.model.topics[self.model.numbers.get(level, -1)]

    def _stored_rows(self, player: str | None) -> np.ndarray:
        number = self._player_numbers.get(player or "")
        return np.arange(0) if number is None else np.arange(*self._bounds[number : number + 2])

    def _added_rows(self, requests: Sequence[ForecastRequest]) -> Attempts:
        """Each request's recent attempts, and then a question for each of its levels."""
        new_levels: dict[str, int] = {}
        new_topics: dict[str | None, int] = {None: NO_TOPIC}
        levels, topics, rows = self._level_numbers, self._topic_numbers, []
        for place, request in enumerate(requests):
            questions = (
                (one, 0, 0, self.usual_topic(one), request.starts_session) for one in request.levels
            )
            for level, tries, wins, topic, starts_session in (*request.recent, *questions):
                number = (
                    levels[level]
                    if level in levels
                    else new_levels.setdefault(level, len(levels) + len(new_levels))
                )
                own = (
                    topics[topic]
                    if topic in topics
                    else new_topics.setdefault(topic, len(topics) + len(new_topics))
                )
                rows.append((place, number, own, tries, wins, starts_session))
        *numbers, starts = np.array(rows, np.int32).reshape(-1, len(Attempts._fields)).T
        return Attempts._make([*numbers, starts.astype(bool)])

    def _track(
        self, requests: Sequence[ForecastRequest], jump_probability: float
    ) -> tuple[Track, np.ndarray]:
        """Track all the requests in one pass, which costs far less than a pass each. Also give where each one ends."""
        stored_rows = [self._stored_rows(request.player) for request in requests]
        places = np.repeat(np.arange(len(requests), dtype=np.int32), list(map(len, stored_rows)))
        stored = self._attempts.take(np.concatenate(stored_rows))._replace(player=places)
        together = Attempts(
            *map(np.concatenate, zip(stored, self._added_rows(requests), strict=True))
        )
        attempts = together.take(np.argsort(together.player, kind="stable"))
        of_rows = self._levels.take(np.minimum(attempts.level, len(self._level_numbers)))
        ends = np.cumsum(np.bincount(attempts.player, minlength=len(requests)))
        return track(attempts, self.model.population, of_rows, jump_probability), ends

    def chances(self, requests: Sequence[ForecastRequest]) -> list[np.ndarray]:
        """For each request, the chance of winning each of its levels if that came next."""
        found, ends = self._track(requests, JUMP_PROBABILITY_OF_FORECASTS)
        return [
            found.chance[end - len(one.levels) : end]
            for one, end in zip(requests, ends, strict=True)
        ]

    def skill(self, player: str | None, recent: Sequence[RecentAttempt]) -> SkillEstimate:
        """What `read` would give after these attempts. Someone who has none is a newcomer to the population."""
        if not (recent or self.knows(player)):
            parts = [skill_model.LASTING, skill_model.SLOW, skill_model.QUICK]
            return SkillEstimate(0.0, float(np.sqrt(self.model.population.variances[parts].sum())))
        found, _ = self._track([ForecastRequest(player, recent, [], False)], 0)
        return SkillEstimate(float(found.skill[-1]), float(np.sqrt(found.skill_variance[-1])))
