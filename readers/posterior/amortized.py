"""The amortized posterior: moment networks, with their intervals calibrated for each family of bot.

The networks are calibrated on average over all their training. On the standard level, where readers are scored, one
family can still be read better or worse than that average, and one player's sessions repeat part of their error.
Both are measured for each family, and a classifier says how far each family's correction applies to a session.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from pydantic import BaseModel

from readers.inputs.feature_tables import FeatureTable
from readers.posterior import calibration
from readers.posterior.beliefs import BetaBeliefs
from readers.posterior.estimators import Perceptron, Vector
from readers.posterior.moment_networks import (
    ALIEN_NOVELTY,
    LEAST_TRUST,
    MomentNetworks,
    epochs_for,
)

# Families differ plainly, so a small classifier and a short training will do.
_CLASSIFIER_LAYERS = (32,)
_CLASSIFIER_STEPS = 2000


class SessionPosteriors(NamedTuple):
    """What the amortized posterior makes of each session."""

    beliefs: BetaBeliefs
    novelty: np.ndarray  # above 1, the session is flagged as out of distribution
    # Sessions × traits: the share of the error that the same player's other sessions repeat.
    persistent_share: np.ndarray

    def overwrite(self, rows: np.ndarray, other: "SessionPosteriors") -> None:
        self.beliefs.alpha[rows] = other.beliefs.alpha
        self.beliefs.beta[rows] = other.beliefs.beta
        self.novelty[rows] = other.novelty
        self.persistent_share[rows] = other.persistent_share


class CalibrationSessions(NamedTuple):
    """One family's sessions on the standard level: first of players who play once, then of players who return."""

    table: FeatureTable
    truth: np.ndarray  # quantiles, as sessions × traits
    first_returning: int  # the row at which the returning players start
    sessions_each: int  # the adjacent rows that each of those has


class FamilyCalibration(BaseModel):
    """How the networks err on one family of bot, on the standard level. Each field has a value for each trait."""

    log_scale: Vector  # the log of the factor that its variances need
    persistent: (
        Vector  # the share of a session's error that the same player's other sessions repeat
    )

    @classmethod
    def of(cls, networks: MomentNetworks, sessions: CalibrationSessions) -> Self:
        log_scale = networks.calibrating_log_scale(sessions.table, sessions.truth)
        returning = np.arange(sessions.first_returning, len(sessions.truth))
        beliefs = networks.moments(sessions.table.take(returning)).beliefs(log_scale)
        share = calibration.persistent_share(
            beliefs, sessions.truth[returning], sessions.sessions_each
        )
        return cls(log_scale=log_scale.tolist(), persistent=share.tolist())


def _fit_classifier(
    networks: MomentNetworks, families: Sequence[CalibrationSessions], other_play: FeatureTable
) -> Perceptron:
    """A least-squares regression of an indicator for each family. All of them are 0 for other play."""
    tables = [*(family.table for family in families), other_play]
    z_scores = np.vstack([networks.moments(table).z_scores for table in tables])
    indicators = np.eye(len(tables), len(families))
    targets = np.repeat(indicators, [len(table) for table in tables], axis=0)
    epochs = epochs_for(_CLASSIFIER_STEPS, len(targets))
    return Perceptron.fit(
        z_scores, targets, epochs, hidden_layer_sizes=_CLASSIFIER_LAYERS, random_state=0
    )


class AmortizedPosterior(MomentNetworks):
    likeness: (
        Perceptron  # about the probability that a session is each family's, on the standard level
    )
    families: list[FamilyCalibration]

    @classmethod
    def calibrated(
        cls,
        networks: MomentNetworks,
        families: Sequence[CalibrationSessions],
        other_play: FeatureTable,
    ) -> Self:
        """`other_play` has sessions from levels other than the standard one."""
        return cls(
            **dict(networks),
            families=[FamilyCalibration.of(networks, sessions) for sessions in families],
            likeness=_fit_classifier(networks, families, other_play),
        )

    def read(self, table: FeatureTable, least_trust: float = LEAST_TRUST) -> SessionPosteriors:
        """Play that is like no family's keeps the networks' own variance, and takes the largest persistent share."""
        moments = self.moments(table, least_trust)
        is_familiar = moments.novelty < ALIEN_NOVELTY
        membership = np.where(is_familiar[:, None], self.likeness(moments.z_scores).clip(0), 0.0)
        membership /= membership.sum(axis=1, keepdims=True).clip(1)

        log_scales = np.array([family.log_scale for family in self.families])
        shares = np.array([family.persistent for family in self.families])
        largest_share = shares.max(axis=0)
        return SessionPosteriors(
            beliefs=moments.beliefs(membership @ log_scales),
            novelty=moments.novelty,
            persistent_share=largest_share + membership @ (shares - largest_share),
        )
