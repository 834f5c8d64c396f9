"""A player's offset: how far their outcomes fall from what the response surface predicts for them.

The offset at session t, played at a difficulty x above the one that suits their profile, is

    intercept[t] + slope * x + session_effect[t]

The intercept is a local linear trend (Harvey, 1989): it takes a random step each session, it has a velocity of its
own for players who learn or tire, and now and then it jumps. `readers.tracking` follows it, as it follows skill.
Outcomes are not Gaussian, so each one's likelihood is integrated numerically.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from readers.tracking import jumps
from readers.tracking.jumps import JumpBelief, OutcomeTerms

_PARTS = _INTERCEPT, _SLOPE, _VELOCITY, _SESSION = range(4)
_VELOCITY_KEPT = 0.9  # from one session to the next, so that a trend lasts about ten
_WALK_SHARE, _VELOCITY_SHARE, _JUMP_SHARE = 0.5, 0.15, 2.5  # of the intercept's standard deviation
_SESSION_SHARE = 0.4  # of the response surface's error
_JUMP_PROBABILITY = (
    0.08  # low enough that one unlucky session is not taken for a change in the player
)
_NODES = np.linspace(-4.5, 4.5, 91)  # in standard deviations
_LOG_WEIGHTS = -(_NODES**2) / 2
# No posterior is narrower than the nodes can resolve, even in a deterministic game.
_LEAST_SCALED_VARIANCE = (_NODES[1] - _NODES[0]) ** 2

LogLikelihood: TypeAlias = Callable[[np.ndarray], np.ndarray]


class OffsetPrior(NamedTuple):
    """The prior standard deviations of the offset's parts, on the response surface's scale."""

    intercept_sd: float
    slope_sd: float  # for each unit of difficulty
    walk_sd: float  # of the step from one session to the next
    velocity_sd: float  # for each session
    session_sd: float
    jump_sd: float
    jump_probability: float  # between two sessions

    @classmethod
    def in_proportion(cls, intercept_sd: float, slope_sd: float, model_error: float) -> Self:
        """For a game of which nothing more is known: players change in proportion to how much they differ."""
        return cls(
            intercept_sd=intercept_sd,
            slope_sd=slope_sd,
            walk_sd=_WALK_SHARE * intercept_sd,
            velocity_sd=_VELOCITY_SHARE * intercept_sd,
            session_sd=_SESSION_SHARE * model_error,
            jump_sd=_JUMP_SHARE * intercept_sd,
            jump_probability=_JUMP_PROBABILITY,
        )


class OffsetPosterior(NamedTuple):
    """The offset for the player's next session."""

    intercept: float
    slope: float
    intercept_variance: float


class PlayedSession(NamedTuple):
    extra_difficulty: float  # its own, less the one that suits the player's profile
    predicted: float  # by the response surface
    log_likelihood: LogLikelihood  # of its outcome, at each of some values on the surface's scale


def _terms_of(belief: JumpBelief, session: PlayedSession) -> OutcomeTerms:
    sd = np.sqrt(belief.signal_variance)
    values = session.predicted + belief.signal_mean[:, None] + sd[:, None] * _NODES
    log_masses = session.log_likelihood(values) + _LOG_WEIGHTS
    highest = log_masses.max(axis=1)
    masses = np.exp(log_masses - highest[:, None])
    total = masses.sum(axis=1)
    mean = masses @ _NODES / total
    variance = np.maximum(masses @ _NODES**2 / total - mean**2, _LEAST_SCALED_VARIANCE)
    return OutcomeTerms(highest + np.log(total), mean / sd, (1 - variance) / sd**2)


def _add_velocity(belief: JumpBelief) -> None:
    belief.mean[:, _INTERCEPT] += belief.mean[:, _VELOCITY]
    belief.covariance[:, _INTERCEPT] += belief.covariance[:, _VELOCITY]
    belief.covariance[:, :, _INTERCEPT] += belief.covariance[:, :, _VELOCITY]


def offset_posterior(prior: OffsetPrior, sessions: Sequence[PlayedSession]) -> OffsetPosterior:
    """Infer the offset from a player's sessions, given in the order played."""
    belief = JumpBelief.of_size(len(_PARTS))
    at_first = np.square([prior.intercept_sd, prior.slope_sd, prior.velocity_sd, prior.session_sd])
    decay = np.array([1, 1, _VELOCITY_KEPT, 0])
    noise = at_first * (1 - decay**2)
    noise[_INTERCEPT] = prior.walk_sd**2
    jumps.transition(belief, np.zeros(len(_PARTS)), at_first)
    for number, session in enumerate(sessions):
        if number:
            jumps.allow_jump(belief, prior.jump_probability, prior.jump_sd**2)
        jumps.project(belief, np.array([1.0, session.extra_difficulty, 0, 1]))
        jumps.update(belief, _terms_of(belief, session))
        _add_velocity(belief)
        jumps.transition(belief, decay, noise)
    intercept, variance = jumps.project(belief, np.eye(len(_PARTS))[_INTERCEPT])
    return OffsetPosterior(intercept, belief.weight @ belief.mean[:, _SLOPE], variance)
