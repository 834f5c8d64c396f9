"""Reading each player's posterior from all their sessions, under a given likelihood."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from infra.errors import PlaytellError
from infra.progress import note
from readers.interface import Cohort, Estimates, Findings, Materials, SetUp
from readers.likelihood.fitting import Likelihood, Person, Population, fit, ruled_out, summary
from readers.likelihood.moods import fit_with_moods, likeliest_mood
from readers.likelihood.people import People
from readers.likelihood.pooling import Draws, in_units

_POOLED_DRAWS, _LEAST_POOLED_DRAWS, _MOST_PASSES, _LEAST_TO_POOL = 600, 50, 4, 5


class _Read(NamedTuple):
    whole: np.ndarray  # a `summary`
    converged: bool
    ruled_out: str | None
    sessions: list[np.ndarray]
    draws: np.ndarray


def _sessions_alone(model: Likelihood, population: Population, person: Person) -> list[np.ndarray]:
    places = range(len(person.sessions) if len(person.sessions) > 1 else 0)
    return [summary(model, *fit(model, person.alone(i), population)[0][:2]) for i in places]


def _read(
    model: Likelihood, population: Population, by_session: bool, draws: int, person: Person
) -> _Read:
    (sample,) = fit(model, person, population)
    return _Read(
        summary(model, sample.points, sample.weights),
        sample.converged,
        ruled_out(model, person, sample),
        _sessions_alone(model, population, person) if by_session else [],
        sample.resampled(draws, np.random.default_rng(person.seed)).astype(np.float32),
    )


def _read_with_moods(
    model: Likelihood, population: Population, moods: np.ndarray, person: Person
) -> tuple[np.ndarray, bool]:
    sample = fit_with_moods(model, person, population, moods)
    return summary(model, sample.points, sample.weights), sample.converged


@dataclass
class BayesianReader:
    materials: Materials
    model: Likelihood
    set_up: SetUp
    training: Sequence[str] = ()

    def _each(
        self, people: People, population: Population, by_session: bool, draws: int
    ) -> list[_Read]:
        work = functools.partial(_read, self.model, population, by_session, draws)
        return people.map(f"players read by {self.set_up.id}", work)

    def _pooled(self, people: People) -> tuple[list[_Read], Population, dict[str, Any]]:
        """Everyone is read again, under a population somewhat wider than theirs, until that settles."""
        if len(people.sizes) < _LEAST_TO_POOL:
            raise PlaytellError(f"--pool needs at least {_LEAST_TO_POOL} players.")
        population = Population()
        for _ in range(_MOST_PASSES):
            reads = self._each(people, population, False, _POOLED_DRAWS)
            draws = Draws(np.stack([read.draws for read in reads]), population)
            centre, spread = draws.likeliest_population()
            wider = np.sqrt(1.3 * spread**2 + 0.02 + 2 / len(reads))
            moved = (
                np.abs(centre - population.centre) / wider,
                np.abs(np.log(wider / population.spread)),
            )
            if np.max(moved) < 0.35:
                break
            population = Population(centre, wider)
        centres, spreads = draws.populations(self.materials.seed)
        alone: list[Any] = [[]] * len(reads)
        learnt = Population(
            centres.mean(axis=0), np.sqrt((spreads**2).mean(axis=0) + centres.var(axis=0))
        )
        if people.cohort.by_session and len(people.lengths) > len(reads):
            alone = people.map(
                "sessions read alone", functools.partial(_sessions_alone, self.model, learnt)
            )
        for place, weights in enumerate(draws.weights(centres[::4], spreads[::4])):
            reads[place] = reads[place]._replace(
                whole=summary(self.model, reads[place].draws.astype(float), weights),
                converged=reads[place].converged and weights @ weights * _LEAST_POOLED_DRAWS <= 1,
                sessions=alone[place],
            )
        means, sds = zip(
            *map(in_units, self.model.priors.values(), centres.T, spreads.T), strict=True
        )
        traits = np.repeat(list(self.model.priors), len(centres))
        drawn = {"trait": traits, "mean": np.ravel(means), "spread": np.ravel(sds)}
        return reads, learnt, {"population_draws": drawn}

    def _estimates(self, summaries: Sequence[np.ndarray], decisions: Any) -> Estimates:
        """A trait that the model does not use gets none, and nor does a record with no decision."""
        names = self.materials.game.trait_names
        figures = np.full((4, len(summaries), len(names)), np.nan)
        figures[:, :, [names.index(name) for name in self.model.priors]] = np.stack(
            summaries, axis=1
        )
        figures[:, np.equal(decisions, 0)] = np.nan
        return Estimates(*figures)

    def _allowing_for_moods(
        self, people: People, population: Population, reads: list[_Read]
    ) -> list[_Read]:
        """Everyone is read again if sessions of one person differ more than their posteriors allow."""
        priors, several = (
            self.model.priors,
            [np.stack(read.sessions) for read in reads if read.sessions],
        )
        centres, spreads = (np.broadcast_to(one, len(priors)) for one in population)
        moods = {
            trait: likeliest_mood(
                prior, centres[k], spreads[k], [own[:, 1:3, k] for own in several], len(priors)
            )
            for k, (trait, prior) in enumerate(priors.items())
        }
        if not (
            shown := ", ".join(f"{trait} by {mood:.2f}" for trait, mood in moods.items() if mood)
        ):
            return reads
        note(
            f"People's traits move between sessions, as shares of their spread between people: {shown}."
        )
        work = functools.partial(
            _read_with_moods, self.model, population, np.array([*moods.values()])
        )
        return [
            read._replace(whole=whole, converged=converged, sessions=read.sessions or [read.whole])
            for read, (whole, converged) in zip(
                reads, people.map("players read again, with moods", work), strict=True
            )
        ]

    def read(self, cohort: Cohort) -> Findings:
        people, population, tables = People(self.materials, cohort), Population(), dict[str, Any]()
        if self.materials.options.pool:
            reads, population, tables = self._pooled(people)
        else:
            reads = self._each(people, population, cohort.by_session, 0)
        reads = self._allowing_for_moods(people, population, reads)
        if impossible := [read.ruled_out for read in reads if read.ruled_out]:
            note(
                f"Warning: {len(impossible):,} players made a choice that the model rules out, such as "
                f"{impossible[0]}. They are marked as not converged."
            )
        if unsettled := sum(not read.converged for read in reads):
            note(f"Warning: the estimates of {unsettled:,} players did not converge.")
        alone = [
            one
            for read, own in zip(reads, cohort.sessions, strict=True)
            for one in read.sessions or [read.whole] * len(own)
        ]
        return Findings(
            self._estimates(alone, list(people.lengths.values())),
            self._estimates([read.whole for read in reads], people.sizes),
            np.array([read.converged and not read.ruled_out for read in reads]),
            tables,
        )
