"""A game whose challenge is a yes or no, so that its band is a range of win rates.

A *win* here is a session whose measure is 1. No single session can show a rate, so the experiments judge a simulated
player's level by playing it again many times.
"""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar, Self

import numpy as np
from scipy.special import expit, log_expit, logit, ndtri

from adaptation.offset import OffsetPrior
from adaptation.outcomes import SessionOutcome
from adaptation.response_surface import Band, ResponseSurface
from infra.errors import PlaytellError
from infra.progress import progress
from sim.contract import Session, Simulator, next_seed
from sim.lab import Lab
from warehouse.games.description import Challenge, Game
from warehouse.storage.runs import Run

REPLAYS = 30  # of each session. Their win rate still has a standard error of about 0.09.
_SESSIONS_IN_A_CALL = 50
_LEAST_QUANTILE = 0.005  # which keeps a trait's normal score finite
# The offset's prior, in logits. People may also stand as far from their profile as some share of how far simulated
# players stand apart.
_MODEL_ERROR = 0.4
_SHARE_WITH_PROFILE, _SHARE_WITHOUT_PROFILE = 0.5, 1.2
_SLOPE_SHARE = 0.2  # of the surface's own slope
_STAIR_GAIN = 1.0  # logits for each unit by which an outcome misses the target


def _terms(profiles: np.ndarray, difficulties: np.ndarray) -> np.ndarray:
    """A cubic in difficulty, and each trait's normal score, its square, and its product with difficulty."""
    scores = ndtri(np.clip(profiles, _LEAST_QUANTILE, 1 - _LEAST_QUANTILE))
    knob = 4 * difficulties[:, None] - 2  # which has a variance near 1
    return np.hstack([np.ones_like(knob), knob, knob**2, knob**3, scores, scores**2, scores * knob])


class WinRateSurface(ResponseSurface):
    """A logistic regression. Its scale is the log odds of whichever outcome a higher difficulty makes likelier."""

    grid: ClassVar[np.ndarray] = np.linspace(0, 1, 41)

    game: Game  # with only the traits that its players use
    weights: list[float]
    direction: int  # 1 if a higher difficulty gives more wins, and -1 if it gives fewer
    slope: float  # of the surface against difficulty, for a typical player near the band
    between_players: float  # the standard deviation of the surface over players

    @classmethod
    def fit(
        cls, game: Game, profiles: np.ndarray, history: Sequence[SessionOutcome], direction: int
    ) -> Self:
        from sklearn.linear_model import LogisticRegression

        assert game.challenge
        won = np.array([one.value for one in history], float)
        terms = _terms(profiles, np.array([one.difficulty for one in history]))
        is_known = ~np.isnan(won)
        regression = LogisticRegression(fit_intercept=False, solver="newton-cholesky")
        weights = direction * regression.fit(terms[is_known], won[is_known]).coef_[0]
        surface = cls(
            game=game, weights=weights.tolist(), direction=direction, slope=1, between_players=0
        )
        curves = np.array([surface.curve(profile) for profile in profiles])
        surface._refuse_unreachable_band(curves)
        typical = curves.mean(axis=0)
        near = np.abs(typical - surface.band.aim).argmin()
        surface.slope = max(np.gradient(typical, cls.grid)[near], np.ptp(typical) / 2)
        surface.between_players = curves[:, near].std()
        return surface

    def _refuse_unreachable_band(self, curves: np.ndarray) -> None:
        if curves.max() < self.band.low or curves.min() > self.band.high:
            low, high = self.challenge.band
            rates = expit(self.direction * curves)
            raise PlaytellError(
                f"The band {low:g} to {high:g} is out of reach in {self.game.name}: at difficulties from 0 to 1, "
                f"the rate of {self.challenge.measure} runs from about {rates.min():.2f} to {rates.max():.2f}. "
                "Move or widen the band, or widen the knob."
            )

    @property
    def challenge(self) -> Challenge:
        assert self.game.challenge
        return self.game.challenge

    @property
    def _target(self) -> float:
        return sum(self.challenge.band) / 2

    @property
    def band(self) -> Band:
        low, high = self.challenge.band
        return Band(*sorted(self.direction * logit([low, self._target, high])))

    def offset_prior(self, profiled: bool) -> OffsetPrior:
        share = _SHARE_WITH_PROFILE if profiled else _SHARE_WITHOUT_PROFILE
        intercept_sd = float(np.hypot(_MODEL_ERROR, self.between_players * share))
        return OffsetPrior.in_proportion(intercept_sd, _SLOPE_SHARE * self.slope, _MODEL_ERROR)

    def curve(self, profile: np.ndarray) -> np.ndarray:
        return _terms(np.tile(profile, (len(self.grid), 1)), self.grid) @ self.weights

    def log_likelihood(self, outcome: SessionOutcome, values: np.ndarray) -> np.ndarray:
        if outcome.value is None:
            return np.zeros_like(values)
        if outcome.value not in (0, 1):
            raise PlaytellError(
                f"{self.challenge.measure} is a yes or no, so a session's measure cannot be {outcome.value:g}."
            )
        return log_expit((2 * outcome.value - 1) * self.direction * values)

    def stair_step(self, last: SessionOutcome) -> float:
        """Kaernbach's (1991) weighted up-down rule, which settles where the win rate is the target."""
        miss = 0 if last.value is None else self.direction * (last.value - self._target)
        return round(float(np.clip(last.difficulty - _STAIR_GAIN * miss / self.slope, 0, 1)), 3)


def _replayed(simulator: Simulator, sessions: Sequence[Session]) -> list[float | None]:
    assert simulator.game.challenge
    rates = []
    for session in sessions:
        replays = [
            replace(session, seed=next_seed(session.seed, "replay", n)) for n in range(REPLAYS)
        ]
        measures = simulator.play(replays, [str(n) for n in range(REPLAYS)])["measures"].to_pydict()
        is_wanted = [name == simulator.game.challenge.measure for name in measures["measure"]]
        won = [one for one in itertools.compress(measures["value"], is_wanted) if one is not None]
        rates.append(sum(won) / len(won) if won else None)
    return rates


def add_win_rates(lab: Lab, run: Run, sessions: Sequence[Session], ids: Sequence[str]) -> None:
    """If the game's challenge is a yes or no, store the win rate behind each of these sessions."""
    if not (lab.game.challenge and lab.game.challenge.is_yes_or_no):
        return
    simulator, starts = lab.pool.share(lab.simulator), range(0, len(sessions), _SESSIONS_IN_A_CALL)
    calls = [(simulator, sessions[start : start + _SESSIONS_IN_A_CALL]) for start in starts]
    with progress("batches replayed for their win rates", len(calls)) as advance:
        rates = lab.pool.map_in_order(_replayed, calls, advance)
    run.add("replayed_rates", session_id=ids, win_rate=list(itertools.chain(*rates)))
