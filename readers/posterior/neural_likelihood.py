"""A likelihood learnt from a simulator's decisions alone, for games that have no `Player` to invert."""

import functools
from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np
from pydantic import BaseModel
from scipy.special import ndtri
from scipy.stats import binom

from infra.progress import progress
from readers.inputs.feature_tables import load_truth
from readers.interface import Cohort, Materials
from readers.posterior.likelihood_network import Examples, LikelihoodNetwork
from readers.registry import Unsuited
from readers.sampling.likelihood import PlayerRecord, SessionLikelihood, log_softmax_at, sampler_for
from readers.sampling.records import CohortRecords
from readers.situations.history import Situations
from readers.situations.summaries import summaries
from readers.situations.vocabulary import Vocabulary
from warehouse.games.priors import Prior
from warehouse.query.decisions import Decision, load_decisions

_MOST_SLOTS = 8  # a random few of the rivals teach as much as all would (McFadden, 1978)
_MOST_CELLS, _BLOCK_CELLS = 60_000_000, 100_000
_CHECKED, _CHECKED_DRAWS = 250, 200
_STEPS = 1500, 9000  # the fewest and the most, at one for every 35 decisions


def _scores(priors: Sequence[Prior], truth: np.ndarray) -> np.ndarray:
    quantiles = [prior.quantile_of(column) for prior, column in zip(priors, truth.T, strict=True)]
    return ndtri(np.clip(quantiles, 1e-7, 1 - 1e-7)).T


def _examples(
    vocabulary: Vocabulary, share: float, person: PlayerRecord, scores: np.ndarray
) -> dict[str, Examples]:
    rng, found = np.random.default_rng(person.seed), {}
    for name, kind in vocabulary.kinds.items():
        if len(seen := Situations(person.sessions[0], name, kind)):
            rows = np.flatnonzero((rng.random(len(seen)) < share) & (seen.on_offer.sum(axis=1) > 1))
            order = rng.random(seen.taken.shape) - 2 * seen.taken - seen.on_offer
            cells = rows[:, None], np.argsort(order[rows], axis=1)[:, :_MOST_SLOTS]
            found[name] = Examples(
                summaries(seen)[cells], seen.on_offer[cells], np.tile(scores, (len(rows), 1))
            )
    return found


def _joined(parts: Sequence[Examples]) -> Examples:
    """With empty slots where a session's offers were narrower than the widest."""
    widest = max(part.on_offer.shape[1] for part in parts)

    def padded(values: np.ndarray) -> np.ndarray:
        gap = np.zeros((len(values), widest - values.shape[1], *values.shape[2:]), values.dtype)
        return np.concatenate([values, gap], axis=1)

    return Examples(
        np.concatenate([padded(part.summaries) for part in parts]),
        np.concatenate([padded(part.on_offer) for part in parts]),
        np.concatenate([part.scores for part in parts]),
    )


def _misses(model: "NeuralLikelihood", person: PlayerRecord, truth: np.ndarray) -> np.ndarray:
    """How far each 90% interval would have to be stretched to hold the truth."""
    sample = sampler_for(model, person, effective_draws=_CHECKED_DRAWS).posterior()
    draws = sample.resampled(1000, np.random.default_rng(0))
    mean, (low, high) = draws.mean(axis=0), np.quantile(draws, [0.05, 0.95], axis=0)
    return np.abs(truth - mean) / np.maximum(np.where(truth > mean, high - mean, mean - low), 1e-6)


class NeuralLikelihood(BaseModel):
    vocabulary: Vocabulary
    networks: dict[str, LikelihoodNetwork]
    priors: dict[str, Prior]
    widening: list[float]

    @classmethod
    def learn(cls, materials: Materials, ids: Sequence[str], without: Sequence[str]) -> Self:
        """From simulated sessions, less the columns in `without`. A few are kept back to test the intervals."""
        game, workspace = materials.game, materials.workspace
        priors = {trait.name: trait.prior for trait in game.traits}
        scores = _scores(list(priors.values()), load_truth(workspace, game, ids))
        held = min(len(ids) // 8, _CHECKED)
        taught = CohortRecords(materials, Cohort.of(game, ids[held:]))
        sample = load_decisions(
            workspace, game, ids[: max(30_000 * len(ids) // (taught.decisions.sum() + 1), 20)]
        )
        sessions = sample.sessions()
        if not (vocabulary := Vocabulary.of(sessions, without)).kinds:
            raise Unsuited(f"The players of {game.name} make no choices to read.")
        trial = [
            _examples(vocabulary, 1, PlayerRecord([one], [], 0), scores[0]) for one in sessions[:20]
        ]
        cells = (
            sum(part.summaries.size for one in trial for part in one.values())
            * len(ids)
            / len(trial)
        )
        work = functools.partial(_examples, vocabulary, _MOST_CELLS / (cells + 1))
        found = taught.map("training sessions summarised", work, [(row,) for row in scores[held:]])
        networks = {}
        with progress("kinds of decision learnt", len(vocabulary.kinds)) as advance:
            for name in vocabulary.kinds:
                if parts := [one[name] for one in found if name in one and len(one[name].scores)]:
                    examples = _joined(parts)
                    networks[name] = LikelihoodNetwork.fit(
                        examples, int(np.clip(len(examples.scores) // 35, *_STEPS))
                    )
                advance(1)
        model = cls(
            vocabulary=vocabulary, networks=networks, priors=priors, widening=[1.0] * len(priors)
        )
        checked = CohortRecords(materials, Cohort.of(game, ids[:held]))
        misses = checked.map(
            "intervals tested", functools.partial(_misses, model), [(r,) for r in scores[:held]]
        )
        return model._widened(np.array(misses))

    def _widened(self, misses: np.ndarray) -> Self:
        """Only where clearly fewer than 90% hold the truth, as when the simulator has noise that it does not log."""
        short = (misses <= 1).sum(axis=0) < binom.ppf(0.05, len(misses), 0.9)
        short &= [not prior.stepped for prior in self.priors.values()]
        return self.model_copy(
            update={"widening": np.where(short, np.quantile(misses, 0.9, axis=0), 1).tolist()}
        )

    @functools.cached_property
    def _layers(self) -> dict[str, list[np.ndarray]]:
        return {name: network.arrays() for name, network in self.networks.items()}

    def _as_taught(self, scores: np.ndarray) -> np.ndarray:
        """The networks have met a stepped trait only at its steps."""
        columns = [
            _scores([prior], prior.at_scores(column)[:, None])[:, 0] if prior.stepped else column
            for prior, column in zip(self.priors.values(), scores.T, strict=True)
        ]
        return np.column_stack(columns)

    def of(self, session: Sequence[Decision], label: str) -> SessionLikelihood:
        parts = []
        for name, network in self.networks.items():
            if len(seen := Situations(session, name, self.vocabulary.kinds[name])):
                terms = network.terms(self._layers[name], summaries(seen))
                parts.append((self._layers[name], terms, ~seen.on_offer, seen.taken.argmax(axis=1)))

        def blocks(scores: np.ndarray) -> Iterator[np.ndarray]:
            for layers, terms, absent, slots in parts:
                weights = LikelihoodNetwork.weights(layers, self._as_taught(scores))
                step = max(_BLOCK_CELLS // (terms.shape[1] * len(scores)), 1)
                for rows in (slice(first, first + step) for first in range(0, len(terms), step)):
                    block = terms[rows].reshape(-1, terms.shape[2]) @ weights
                    block = block.reshape(-1, terms.shape[1], len(scores))
                    block[absent[rows]] = -np.inf
                    block -= block.max(axis=1, keepdims=True)
                    yield log_softmax_at(block, slots[rows])

        return blocks
