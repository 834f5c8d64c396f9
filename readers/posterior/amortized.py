"""The posterior reader: one network for each trait's mean, another for its error, and an alarm."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from pydantic import BaseModel

from readers.inputs.feature_tables import FeatureTable
from readers.posterior import calibration
from readers.posterior.beliefs import BetaBeliefs
from readers.posterior.estimators import MixtureDensity, Perceptron, RootScaler, Vector
from warehouse.games.description import KNOB, Feature, Game

VERSION = 1  # of the recipe and the stored form; a model of another version is fitted again
COVERAGE = 0.9
FALSE_ALARMS = 0.035
LEAST_TRUST = 0.05  # of its evidence, for a session that rings the alarm
_FARTHEST_Z = 5.0
_UPDATES = 5000  # gradient steps for each network, whatever the size of the training set


def _cues(game: Game) -> tuple[Feature, ...]:
    """The game's own choice, or else every feature, the counts that they rest on, and any difficulty."""
    counts = dict.fromkeys(measure for feature in game.features for measure in feature.per)
    exposures = (Feature(name=f"{name} total", about=name, count=(name,)) for name in counts)
    knob = (
        Feature(name=m.name, about=m.about, count=(m.name,))
        for m in game.measures
        if m.name == KNOB
    )
    return game.cues or (*game.features, *exposures, *knob)


def with_network_inputs(game: Game) -> Game:
    """The game with the features that this reader needs: its cues, habits, and each trait's chances."""
    signatures = {feature.name: feature for feature in game.features}
    chances = (
        Feature(
            name=f"{t.name} chances",
            about=t.name,
            count=t.chances or (signatures[t.signature].count if t.signature else ()),
        )
        for t in game.traits
    )
    return game.model_copy(update={"features": (*_cues(game), *game.habits, *chances)})


class SessionPosteriors(NamedTuple):
    beliefs: BetaBeliefs
    novelty: np.ndarray  # for each session; above 1, the alarm rings
    persistent: (
        np.ndarray
    )  # for each session and trait, the share of its error that the player's others repeat

    @property
    def arrays(self) -> tuple[np.ndarray, ...]:
        return self.beliefs.alpha, self.beliefs.beta, self.novelty, self.persistent


def _split(evidence: FeatureTable) -> tuple[np.ndarray, np.ndarray]:
    """The behaviour, and whether each trait had any chance to show."""
    traits = evidence.game.traits
    behaviour, chances = np.hsplit(evidence.features, [-len(traits)])
    defined = ~np.isnan(chances) | [not t.signature for t in traits]
    return behaviour, np.where([bool(t.chances) for t in traits], chances > 0, defined)


def _epochs(rows: int, share: float) -> int:
    return min(max(round(share * _UPDATES * 128 / rows), 10), 150)


class _Moments(NamedTuple):
    z: np.ndarray
    mean: np.ndarray
    variance: np.ndarray
    trust: np.ndarray
    surprise: np.ndarray

    def beliefs(self, log_scale: np.ndarray | float) -> BetaBeliefs:
        return BetaBeliefs.with_moments(self.mean, self.variance * np.exp(log_scale)).weighted(
            self.trust
        )


class CalibrationSessions(NamedTuple):
    """One family's sessions on the standard level."""

    evidence: FeatureTable
    truth: np.ndarray
    returning: int  # from this row on, each player has several adjacent sessions


class FamilyCalibration(BaseModel):
    """How the reader errs on one family of bot, on the standard level. Each has a value for each trait."""

    log_scale: Vector  # of its variance, against that on other play
    persistent: Vector


class AmortizedPosterior(BaseModel):
    """Evidence must be loaded for `with_network_inputs(game)`."""

    cues: int  # the leading columns that the networks see; habits are for the alarm alone
    blind: list[int] = []  # those among them that they do not
    scaler: RootScaler
    means: list[Perceptron]
    errors: Perceptron
    error_scale: Vector
    density: MixtureDensity
    usual_surprise: float
    alarming_surprise: float
    likeness: Perceptron | None = None  # of a session to each of the families
    families: list[FamilyCalibration] = []

    @classmethod
    def fit(cls, evidence: FeatureTable, truth: np.ndarray, for_people: bool = False) -> Self:
        """65% of the sessions fit the means, 20% their errors, and 15% calibrate the intervals.

        A model `for_people` is blind to mannerisms, and smoother.
        """
        behaviour, _ = _split(evidence)
        scaler = RootScaler.fit(behaviour)
        cues = len(evidence.game.features) - len(evidence.game.habits) - truth.shape[1]
        z = scaler(behaviour)
        names = evidence.game.feature_names[:cues]
        blind = [
            i for i, name in enumerate(names) if for_people and name in evidence.game.mannerisms
        ]
        x = cls._inputs(z, cues, blind)
        order = np.random.default_rng(0).permutation(len(x))
        first, second, third = np.split(order, [len(x) * 65 // 100, len(x) * 85 // 100])

        shape = {"hidden_layer_sizes": (64, 64), "alpha": 0.3 if for_people else 0.02}
        scaled = 4 * (truth[first] - 0.5)
        means = [
            Perceptron.fit(x[first], scaled, _epochs(len(first), 1), random_state=i, **shape)
            for i in (0, 1)
        ]
        mean = cls._mean(means, x)
        squared = (mean - truth) ** 2
        unit = squared[second].mean(axis=0)
        # The Poisson loss makes the output the log of the expected squared error.
        errors = Perceptron.fit(
            cls._with_mean(x, mean)[second],
            squared[second] / unit,
            _epochs(len(second), 0.3),
            hidden_layer_sizes=(32,),
            alpha=0.1,
            loss="poisson",
            random_state=0,
        )
        density = MixtureDensity.fit(z[first])
        usual, alarming = np.quantile(
            density.surprise(z[np.r_[second, third]]), [0.5, 1 - FALSE_ALARMS]
        )
        model = cls(
            cues=cues,
            blind=blind,
            scaler=scaler,
            means=means,
            errors=errors,
            error_scale=unit.tolist(),
            density=density,
            usual_surprise=usual,
            alarming_surprise=alarming,
        )
        model._calibrate(evidence.take(third), truth[third])
        return model

    @staticmethod
    def _inputs(z: np.ndarray, cues: int, blind: list[int]) -> np.ndarray:
        return np.delete(z[:, :cues], blind, axis=1).clip(-_FARTHEST_Z, _FARTHEST_Z)

    @staticmethod
    def _mean(networks: list[Perceptron], x: np.ndarray) -> np.ndarray:
        return (np.mean([network(x) for network in networks], axis=0) / 4 + 0.5).clip(0, 1)

    @staticmethod
    def _with_mean(x: np.ndarray, mean: np.ndarray) -> np.ndarray:
        return np.hstack([x, 4 * (mean - 0.5), 8 * np.abs(mean - 0.5) - 2])

    def _calibrate(self, evidence: FeatureTable, truth: np.ndarray) -> None:
        """Scale each trait's variance until its intervals hold the truth as often as they claim."""
        self.error_scale = (self.error_scale * np.exp(self._log_scale(evidence, truth))).tolist()

    def _log_scale(self, evidence: FeatureTable, truth: np.ndarray) -> np.ndarray:
        moments = self._moments(evidence)
        return calibration.least(
            lambda log: calibration.coverage(moments.beliefs(log), truth) >= COVERAGE, -2, 2
        )

    def learn_families(
        self, others: FeatureTable, families: Sequence[CalibrationSessions], repeats: int
    ) -> None:
        """Set the intervals for each family on the standard level, and learn to know it from other play."""
        for family in families:
            log_scale = self._log_scale(family.evidence, family.truth)
            returning = np.arange(family.returning, len(family.truth))
            beliefs = self._moments(family.evidence.take(returning)).beliefs(log_scale)
            persistent = calibration.persistent_share(beliefs, family.truth[returning], repeats)
            self.families.append(
                FamilyCalibration(log_scale=log_scale.tolist(), persistent=persistent.tolist())
            )
        parts = [
            self._moments(one).z for one in (*(family.evidence for family in families), others)
        ]
        marks = np.repeat(np.eye(len(parts))[:, :-1], list(map(len, parts)), axis=0)
        epochs = _epochs(len(marks), 0.4)
        self.likeness = Perceptron.fit(
            np.vstack(parts), marks, epochs, hidden_layer_sizes=(32,), random_state=0
        )

    def _moments(self, evidence: FeatureTable, least_trust: float = LEAST_TRUST) -> "_Moments":
        behaviour, observed = _split(evidence)
        z = self.scaler(behaviour)
        x = self._inputs(z, self.cues, self.blind)
        mean = self._mean(self.means, x)
        variance = np.exp(self.errors(self._with_mean(x, mean)).clip(-6, 6)) * self.error_scale
        span = self.alarming_surprise - self.usual_surprise
        surprise = (self.density.surprise(z) - self.usual_surprise) / span
        # Trust fades over the stretch beyond the alarm, where ordinary play still sometimes falls.
        trust = np.interp(surprise, [1, 2], [0.5, least_trust], left=1.0)
        return _Moments(
            z.clip(-_FARTHEST_Z, _FARTHEST_Z), mean, variance, observed * trust[:, None], surprise
        )

    def read(self, evidence: FeatureTable, least_trust: float = LEAST_TRUST) -> SessionPosteriors:
        """Play that is like no family's is taken to repeat its errors as the worst family does."""
        moments = self._moments(evidence, least_trust)
        if not self.likeness:
            return SessionPosteriors(
                moments.beliefs(0.0), moments.surprise, np.ones_like(moments.mean)
            )
        like = self.likeness(moments.z).clip(0) * (moments.surprise < 2)[:, None]
        like /= like.sum(axis=1, keepdims=True).clip(1)
        scales, shares = np.swapaxes(
            [(one.log_scale, one.persistent) for one in self.families], 0, 1
        )
        persistent = shares.max(axis=0) + like @ (shares - shares.max(axis=0))
        return SessionPosteriors(moments.beliefs(like @ scales), moments.surprise, persistent)
