"""Neural likelihood estimation (Papamakarios, Sterratt and Murray, 2019), in one round of simulation from the prior.

A session's likelihood is the product, over its decisions, of a network's probability for the choice given the history
before it. It needs only a simulator's logged decisions, so it serves for games that have no `Player`.
"""

import functools
from collections.abc import Iterator, Sequence
from typing import ClassVar, NamedTuple, Self

import numpy as np
from pydantic import BaseModel
from scipy.special import ndtri
from scipy.stats import binom

from infra.progress import note, progress
from readers.inputs.feature_tables import load_truth
from readers.interface import Cohort, Materials
from readers.posterior.likelihood_network import Examples, Layers, LikelihoodNetwork, coefficients
from readers.posterior.training_examples import (
    TRIAL_SESSIONS,
    affordable_share,
    examples_of,
    joined,
)
from readers.registry import Unsuited
from readers.sampling.likelihood import PlayerRecord, SessionLikelihood, log_softmax_at, sampler_for
from readers.sampling.records import CohortRecords
from readers.situations.history import Situations
from readers.situations.omissions import omissions
from readers.situations.summaries import summaries
from readers.situations.vocabulary import Vocabulary
from warehouse.games.priors import Prior
from warehouse.query.decisions import Decision, load_decisions

_VOCABULARY_DECISIONS = 30_000  # enough to show which kinds, options and columns are common

# A network takes one gradient step for every so many examples, which is about 7 passes over them.
_EXAMPLES_A_STEP = 35
_FEWEST_STEPS = 1500  # which even a rare kind of decision needs to converge
_MOST_STEPS = 9000  # bounds the time of training

# One session in this many is held out to check the intervals. Each costs a run of the sampler, hence the limit.
_SESSIONS_PER_HELD_OUT = 8
_MOST_HELD_OUT = 250
_CHECK_EFFECTIVE_DRAWS = (
    200  # fewer than a reading has, since only the coverage over all players matters
)
_CHECK_RESAMPLED_DRAWS = 1000
_COVERAGE = 0.9
_SIGNIFICANCE = 0.05  # of the one-sided binomial test of that coverage
_LEAST_HALF_WIDTH = 1e-6  # in place of a zero divisor

_OUTERMOST_QUANTILE = 1e-7  # keeps a normal-scale parameter finite at the ends of a prior
_BLOCK_SIZE = (
    100_000  # utilities that are computed at once, which is few enough to stay in the cache
)


def _on_normal_scale(prior: Prior, values: np.ndarray) -> np.ndarray:
    return ndtri(np.clip(prior.quantile_of(values), _OUTERMOST_QUANTILE, 1 - _OUTERMOST_QUANTILE))


def _true_parameters(materials: Materials, ids: Sequence[str]) -> np.ndarray:
    """Sessions × traits, on the normal scale."""
    truth = load_truth(materials.workspace, materials.game, ids)
    by_trait = zip(materials.game.traits, truth.T, strict=True)
    return np.array([_on_normal_scale(trait.prior, values) for trait, values in by_trait]).T


def _vocabulary_of(
    materials: Materials, sample: Sequence[Sequence[Decision]], without: Sequence[str]
) -> Vocabulary:
    """What the networks will be told of each decision. The user is told what there was no room for."""
    name = materials.game.name
    vocabulary = Vocabulary.of(sample, without)
    if not vocabulary.kinds:
        raise Unsuited(f"The players of {name} make no choices to read.")
    if left_out := omissions(vocabulary, sample, without):
        note(" ".join([f"posterior has no room for all that {name} logs.", *left_out]))
    return vocabulary


def _fit_networks(
    vocabulary: Vocabulary, by_session: Sequence[dict[str, Examples]]
) -> dict[str, LikelihoodNetwork]:
    networks = {}
    with progress("kinds of decision learnt", len(vocabulary.kinds)) as advance:
        for kind in vocabulary.kinds:
            parts = [own[kind] for own in by_session if kind in own and len(own[kind].parameters)]
            if parts:
                examples = joined(parts)
                steps = len(examples.parameters) // _EXAMPLES_A_STEP
                steps = min(max(steps, _FEWEST_STEPS), _MOST_STEPS)
                networks[kind] = LikelihoodNetwork.fit(examples, steps)
            advance(1)
    return networks


def _stretch_needed(
    model: "NeuralLikelihood", record: PlayerRecord, truth: np.ndarray
) -> np.ndarray:
    """The factor by which each trait's 90% interval must be stretched about its mean to just reach the truth."""
    sample = sampler_for(model, record, effective_draws=_CHECK_EFFECTIVE_DRAWS).posterior()
    draws = sample.resampled(_CHECK_RESAMPLED_DRAWS, np.random.default_rng(0))
    mean = draws.mean(axis=0)
    low, high = np.quantile(draws, [0.05, 0.95], axis=0)
    half_width = np.where(truth > mean, high - mean, mean - low)
    return np.abs(truth - mean) / np.maximum(half_width, _LEAST_HALF_WIDTH)


def _widening(stretches: np.ndarray, priors: Sequence[Prior]) -> list[float]:
    """For each trait, the stretch that restores its coverage, or 1 unless the coverage is significantly low.

    It is low when the simulator has noise that it does not log, for example. A trait with few possible values is never
    widened, since its value does not fix a point on the normal scale.
    """
    covered = (stretches <= 1).sum(axis=0)
    is_low = covered < binom.ppf(_SIGNIFICANCE, len(stretches), _COVERAGE)
    is_continuous = [not prior.stepped for prior in priors]
    return np.where(is_low & is_continuous, np.quantile(stretches, _COVERAGE, axis=0), 1).tolist()


class _DecisionsOfKind(NamedTuple):
    """One session's decisions of one kind, with all that does not depend on the traits computed."""

    layers: Layers
    basis: np.ndarray  # decisions × slots × basis
    is_empty: np.ndarray  # decisions × slots
    chosen_slot: np.ndarray

    def log_probabilities(self, parameters: np.ndarray) -> Iterator[np.ndarray]:
        """Of the choices, in successive blocks of decisions × candidates."""
        decisions, slots, width = self.basis.shape
        candidates = len(parameters)
        of_candidates = coefficients(self.layers, parameters)
        at_once = max(_BLOCK_SIZE // (slots * candidates), 1)
        for start in range(0, decisions, at_once):
            rows = slice(start, start + at_once)
            utility = self.basis[rows].reshape(-1, width) @ of_candidates
            utility = utility.reshape(-1, slots, candidates)
            utility[self.is_empty[rows]] = -np.inf
            utility -= utility.max(axis=1, keepdims=True)
            yield log_softmax_at(utility, self.chosen_slot[rows])


class NeuralLikelihood(BaseModel):
    """A `Likelihood` for the sampler, in the form that `reader_models` stores."""

    vocabulary: Vocabulary
    networks: dict[str, LikelihoodNetwork]  # by the kind of decision
    priors: dict[str, Prior]
    widening: list[float]  # of each trait's intervals
    is_redundant: ClassVar[bool] = False  # It is too rough for that to be tested.

    @classmethod
    def learn(cls, materials: Materials, ids: Sequence[str], without: Sequence[str]) -> Self:
        """From simulated sessions, less the columns in `without`. The first few are held out to check the intervals."""
        game = materials.game
        priors = {trait.name: trait.prior for trait in game.traits}
        arguments = [(parameters,) for parameters in _true_parameters(materials, ids)]
        held_out = min(len(ids) // _SESSIONS_PER_HELD_OUT, _MOST_HELD_OUT)
        training = CohortRecords(materials, Cohort.of(game, ids[held_out:]))

        sample_size = _VOCABULARY_DECISIONS * len(ids) // (training.decisions.sum() + 1)
        sampled_ids = ids[: max(sample_size, TRIAL_SESSIONS)]
        sample = load_decisions(materials.workspace, game, sampled_ids).sessions()
        vocabulary = _vocabulary_of(materials, sample, without)

        share = affordable_share(vocabulary, sample, len(ids))
        summarise = functools.partial(examples_of, vocabulary, share)
        by_session = training.map("training sessions summarised", summarise, arguments[held_out:])
        networks = _fit_networks(vocabulary, by_session)
        model = cls(
            vocabulary=vocabulary, networks=networks, priors=priors, widening=[1.0] * len(priors)
        )

        checked = CohortRecords(materials, Cohort.of(game, ids[:held_out]))
        check = functools.partial(_stretch_needed, model)
        stretches = np.array(checked.map("intervals tested", check, arguments[:held_out]))
        return model.model_copy(update={"widening": _widening(stretches, list(priors.values()))})

    @functools.cached_property
    def _layers(self) -> dict[str, Layers]:
        return {kind: network.as_arrays() for kind, network in self.networks.items()}

    def _at_steps(self, parameters: np.ndarray) -> np.ndarray:
        """Move each trait that has few possible values to its value's own point, where the networks were trained."""
        columns = [
            _on_normal_scale(prior, prior.at_scores(column)) if prior.stepped else column
            for prior, column in zip(self.priors.values(), parameters.T, strict=True)
        ]
        return np.column_stack(columns)

    def of(self, session: Sequence[Decision], label: str) -> SessionLikelihood:
        """The likelihood of one session. Decisions of a kind that has no network are left out."""
        by_kind = []
        for kind, network in self.networks.items():
            situations = Situations(session, kind, self.vocabulary.kinds[kind])
            if len(situations):
                layers = self._layers[kind]
                decisions = _DecisionsOfKind(
                    layers=layers,
                    basis=network.basis(layers, summaries(situations)),
                    is_empty=~situations.on_offer,
                    chosen_slot=situations.taken.argmax(axis=1),
                )
                by_kind.append(decisions)

        def log_probabilities(parameters: np.ndarray) -> Iterator[np.ndarray]:
            at_steps = self._at_steps(parameters)
            for decisions in by_kind:
                yield from decisions.log_probabilities(at_steps)

        return log_probabilities
