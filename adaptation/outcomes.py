"""Learning from how a player's levels went: how far they fall from what their profile predicts, and what comes next.

That distance is their *offset*. It is a Gaussian process over their sessions, with a part that lasts, a part
that grows with difficulty, a part that wanders, and a part that belongs to one session. It may also have jumped
once, and each place for the jump counts by how well it explains the outcomes.
"""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple

import numpy as np
from pydantic import BaseModel
from scipy.special import softmax

from warehouse import Workspace
from warehouse.query.batch_index import about

REMEMBERED = 20  # sessions
_JUMP_ODDS, _JUMP_SIZE = 0.05, 1.5  # between two sessions, and in units of the lasting spread


class SessionOutcome(NamedTuple):
    """How one session went."""

    difficulty: float
    value: float | None  # of the challenge's measure
    lost: bool = False
    minutes: float = 1.0
    pace: float = 1.0  # the mean, on a paced level
    plain: bool = False  # the standard level's content, whatever its difficulty


class OffsetPrior(NamedTuple):
    """Standard deviations of the offset's parts, on the surface's scale."""

    lasting: float
    tilt: float  # for each unit of difficulty
    wander: float  # from one session to the next
    passing: float


class DifficultyAdvice(NamedTuple):
    difficulty: float
    offset: float  # at the difficulty that the profile alone calls for
    sd: float
    reachable: bool  # whether the player is expected inside the band there


def _over_jumps(
    kernel: np.ndarray, misses: np.ndarray, with_line: np.ndarray, doubt: float, jump: float
) -> tuple[np.ndarray, float]:
    """The offset's height and tilt now, and the height's variance.

    `with_line` is their covariance with each miss, and `doubt` the height's variance beforehand, if nothing jumped.
    """
    before = np.tri(len(misses), k=-1)  # a row for each place of the jump, the first being none
    jumped = np.arange(len(misses)) > 0
    after = (1 - before) * jumped[:, None]
    apart = sum(side[:, :, None] * side[:, None] for side in (before, after))
    inverses = np.linalg.inv(kernel + jump**2 * apart)
    weights = inverses @ misses
    fit = (np.linalg.slogdet(inverses)[1] - weights @ misses) / 2
    shares = softmax(fit + np.log(_JUMP_ODDS) * jumped)
    with_height = with_line[:, 0] + jump**2 * after
    heights = (weights * with_height).sum(axis=1)
    line = np.array([shares @ heights, shares @ weights @ with_line[:, 1]])
    explained = np.einsum("hi,hij,hj->h", with_height, inverses, with_height)
    return line, shares @ (doubt + jump**2 * jumped - explained + (heights - line[0]) ** 2)


class ResponseSurface(BaseModel):
    """How hard a difficulty is expected to be for a player, on a scale that suits the game and rises with it.

    A profile is the quantiles of the traits.
    """

    grid: ClassVar[np.ndarray]  # the difficulties that it covers

    @property
    def band(self) -> tuple[float, float, float]:
        """The low edge, the aim and the high edge."""
        raise NotImplementedError

    def spreads(self, profiled: bool) -> OffsetPrior:
        raise NotImplementedError

    def curve(self, profile: np.ndarray) -> np.ndarray:
        """What is expected at each difficulty of the grid."""
        raise NotImplementedError

    def expected(self, profile: np.ndarray, history: Sequence[SessionOutcome]) -> np.ndarray:
        return np.interp([one.difficulty for one in history], self.grid, self.curve(profile))

    def evidence(
        self, history: Sequence[SessionOutcome], near: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each outcome as a value and its variance, if the truth is `near`. NaN if it says nothing."""
        raise NotImplementedError

    def stair_step(self, last: SessionOutcome) -> float:
        """The rival's next difficulty, from the last outcome and nothing else."""
        raise NotImplementedError

    def _reaching_the_aim(self, curve: np.ndarray) -> float:
        """The lowest difficulty that does, or else the nearest."""
        return float(np.interp(self.band[1], np.maximum.accumulate(curve), self.grid))

    def advise(
        self, profile: np.ndarray, history: Sequence[SessionOutcome] = (), profiled: bool = True
    ) -> DifficultyAdvice:
        """The difficulty for a player's next session. `history` is in the order played."""
        curve, spreads = self.curve(profile), self.spreads(profiled)
        usual, history = self._reaching_the_aim(curve), history[-REMEMBERED:]
        prior = np.array([spreads.lasting, spreads.tilt]) ** 2
        line, doubt = np.zeros(2), prior[0]
        if history:
            expected = near = self.expected(profile, history)
            terms = np.array([[1.0, one.difficulty - usual] for one in history])
            wandered = spreads.wander**2 * np.arange(len(history))
            kernel = terms * prior @ terms.T + np.minimum.outer(wandered, wandered)
            kernel += spreads.passing**2 * np.eye(len(history))
            for _ in range(6):  # Newton's method, since a count's variance depends on its mean
                value, variance = self.evidence(history, near)
                noise = np.diag(np.where(np.isnan(value), 1e9, variance))
                weights = np.linalg.solve(kernel + noise, np.nan_to_num(value - expected))
                near = near + (expected + kernel @ weights - near).clip(-1, 1)
            line, doubt = _over_jumps(
                kernel + noise,
                np.nan_to_num(value - expected),
                terms * prior + np.outer(wandered, [1, 0]),
                doubt + spreads.wander**2 * len(history),
                _JUMP_SIZE * spreads.lasting,
            )
        curve = curve + line[0] + line[1] * (self.grid - usual)
        difficulty, (low, _, high) = self._reaching_the_aim(curve), self.band
        reachable = low <= np.interp(difficulty, self.grid, curve) <= high
        return DifficultyAdvice(
            round(difficulty, 3), float(line[0]), float(np.sqrt(doubt)), bool(reachable)
        )


_COLUMNS = "difficulty, value, lost, coalesce(minutes, 1), coalesce(pace, 1), plain"  # of an `SessionOutcome`


def load_outcomes(workspace: Workspace, session_ids: Sequence[str]) -> dict[str, SessionOutcome]:
    """Of those sessions that ended, at a difficulty that is known."""
    rows = about(workspace, session_ids).rows(
        f"""SELECT session_id, {_COLUMNS} FROM outcomes
            WHERE session_id IN (SELECT unnest(?::VARCHAR[])) AND difficulty IS NOT NULL""",
        [list(session_ids)],
    )
    return {row.pop("session_id"): SessionOutcome(*row.values()) for row in rows}


def load_histories(
    workspace: Workspace, game: str, player: str | None = None
) -> dict[str, list[SessionOutcome]]:
    """One player's outcomes in the order played, or else those of everyone in the game's logs."""
    rows = workspace.rows(
        f"""SELECT player_id, {_COLUMNS} FROM outcomes
            LEFT JOIN (SELECT session_id, min(round) AS round FROM run_sessions GROUP BY 1) USING (session_id)
            WHERE game = $1 AND difficulty IS NOT NULL AND coalesce(player_id = $2, game_version = 'imported')
            ORDER BY started_at NULLS FIRST, position, round NULLS FIRST, session_id""",
        [game, player],
    )
    histories: dict[str, list[SessionOutcome]] = {}
    for row in rows:
        histories.setdefault(row.pop("player_id"), []).append(SessionOutcome(*row.values()))
    return histories
