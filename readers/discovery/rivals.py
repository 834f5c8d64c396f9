"""The user's own models: fitting their populations, and finding which of the discovered components they lack."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax, softmax

from infra.actors.pool import Pool
from readers.discovery.candidates import Candidate, ModelChange, ModelSpace
from readers.discovery.fitting.panel import ChoicePanel
from readers.discovery.fitting.validation import PredictiveGain, scored_fit
from readers.discovery.fitting.variational import CandidateFit
from readers.discovery.library.component import Component, ComponentInput, ComponentParameter
from readers.discovery.search import ModelSearch
from readers.population.fitting import Contribution, contribution_of, fit_population
from readers.population.model import Population
from readers.sampling.likelihood import RULED_OUT, PlayerRecord, record_log_likelihoods, sampler_for
from readers.sampling.normal import Normal
from readers.sampling.player_likelihood import PlayerLikelihood
from readers.situations.vocabulary import with_kinds

_EFFECTIVE_DRAWS = 100
_LEAST_PROBABILITY = 1e-9  # so that a choice that the rival rules out can still be explained

_RIVAL_INPUT = ComponentInput(
    name="rival", expression="the rival's log-probabilities", per="option"
)
_RIVAL = Component(
    name="the rival's own weights",
    about="Follows the user's model.",
    parameters=(
        ComponentParameter(name="rival_share", about="", start=0.5, width=2.0, can_vary=False),
    ),
    inputs=(_RIVAL_INPUT,),
    weigh="weight += self.rival_share * rival",
)


class RivalModel(NamedTuple):
    name: str
    likelihood: PlayerLikelihood
    options_by_kind: dict[str, list[str]]  # of the rival's own game

    def as_it_sees(self, records: Sequence[PlayerRecord]) -> list[PlayerRecord]:
        """With its game's kinds of decision, where the log names none."""
        return [
            one._replace(sessions=[with_kinds(own, self.options_by_kind) for own in one.sessions])
            for one in records
        ]


class MissingComponent(NamedTuple):
    name: str
    needs: list[str]  # the other discovered components that it builds on
    gain: PredictiveGain


def rival_prior(
    rival: RivalModel, records: Sequence[PlayerRecord], pool: Pool, seed: int
) -> Normal:
    """What its hierarchical model expects of a new person. Like the candidates, it has no session effects."""
    records = rival.as_it_sees(records)

    def contributions_under(
        population: Population, margin: np.ndarray, players: int
    ) -> list[Contribution | None]:
        calls = [(rival.likelihood, population, margin, record) for record in records[:players]]
        return pool.map_in_order(contribution_of, calls)

    traits = len(rival.likelihood.priors)
    return fit_population(
        contributions_under, [1] * len(records), traits, seed
    ).population.new_player


def _predictive_probabilities(
    model: PlayerLikelihood, prior: Normal, record: PlayerRecord
) -> np.ndarray:
    """Of each option of each decision in turn, given the person's earlier choices.

    If the model is right, nothing that is added to these can predict better. The sampler's points run from the
    prior to the posterior, so they are weighted back to the prior, and then updated choice by choice.
    """
    posterior = sampler_for(model, record, prior, _EFFECTIVE_DRAWS).posterior()
    points = posterior.points[posterior.weights > 0]
    (log_likelihoods,) = record_log_likelihoods(model, record)(points)
    log_weights = np.log(posterior.weights[posterior.weights > 0]) - log_likelihoods
    probabilities = []
    for session, label in zip(record.sessions, record.labels, strict=True):
        blocks = model.log_weights(points, session, label)
        by_decision = (one for block in blocks for one in log_softmax(block, axis=1))
        for decision, by_point in zip(session, by_decision, strict=True):
            probabilities.append(np.exp(by_point[: len(decision.offered)]) @ softmax(log_weights))
            log_weights += by_point[decision.offered.index(decision.chosen)].clip(RULED_OUT)
    return np.concatenate(probabilities)


class _AdditionsToRival(ModelSpace):
    """The rival's weights stay, and the components that were added to them may only be removed."""

    def reductions(self, model: Candidate) -> Iterator[ModelChange]:
        return (ModelChange("remove", name) for name in model.names if name != _RIVAL.name)


def missing_components(
    rival: RivalModel,
    prior: Normal,
    records: Sequence[PlayerRecord],
    panel: ChoicePanel,
    found: CandidateFit,
    pool: Pool,
) -> list[MissingComponent]:
    """Add the whole of the discovered model to the rival's weights, and see which components are still needed."""
    calls = [(rival.likelihood, prior, record) for record in rival.as_it_sees(records)]
    weights = np.zeros(panel.is_offered.shape, np.float32)
    probabilities = np.concatenate(pool.map_in_order(_predictive_probabilities, calls))
    weights[panel.is_offered] = np.log(probabilities.clip(_LEAST_PROBABILITY))
    panel = replace(panel, inputs=panel.inputs | {_RIVAL_INPUT.expression: weights})

    joint = found.model._replace(components=(_RIVAL, *found.model.components))
    space = _AdditionsToRival(joint.components)
    search = ModelSearch(space, panel, pool, scored_fit(joint, panel, found))
    search.reduce()

    kept = [one for one in search.current.model.components if one != _RIVAL]
    gains = {tried.change.target: tried.gain for step in search.steps for tried in step}
    needs = {
        one.name: [other.name for other in kept if other.provided.intersection(one.needs)]
        for one in kept
    }
    # The rival may well have its own version of a component that is only here for another to build on.
    foundations = {name for own in needs.values() for name in own}
    return [
        MissingComponent(name, needs[name], gain)
        for name, gain in gains.items()
        if gain and name in needs.keys() - foundations
    ]
