"""Reading each player from all their sessions, under a population or under the plug-in's priors."""

import functools
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from infra.progress import note
from readers.interface import Cohort, Estimates, Findings, Materials, SetUp
from readers.likelihood.fitting import Likelihood, Person, ruled_out, sampler_of, summary
from readers.likelihood.normal import Normal
from readers.likelihood.people import MOST_DECISIONS, People
from readers.likelihood.sampler import Sample
from readers.population.model import Population
from readers.population.players import read_player

KEPT_DRAWS = 100  # of each session, from which `compare` fits each side's population


class _Session(NamedTuple):
    """One session, read without the player's others."""

    summary: np.ndarray
    draws: np.ndarray
    log_priors: np.ndarray  # of the draws, under the prior that they were drawn with


class _Read(NamedTuple):
    summary: np.ndarray
    converged: bool
    ruled_out: str | None
    sessions: list[_Session]


def _session(model: Likelihood, sample: Sample, prior: Normal, seed: int) -> _Session:
    draws = sample.resampled(KEPT_DRAWS, np.random.default_rng(seed))
    return _Session(
        summary(model, sample.points, sample.weights),
        draws.astype(np.float32).ravel(),
        prior.log_density(draws).astype(np.float32),
    )


def _read(
    model: Likelihood, by_session: bool, person: Person, population: Population | None, is_new: bool
) -> _Read:
    if population is None:
        prior, parts = Normal.standard(len(model.priors)), [person]
        traits = sampler_of(model, person).posterior()
        alone = [traits]
    else:
        traits, _, posterior = read_player(model, population, person, is_new)
        prior = posterior.population.new_session
        parts, alone = posterior.record.parts, posterior.record.alone
    impossible = (ruled_out(model, *pair) for pair in zip(parts, alone, strict=True))
    whole = summary(model, traits.points, traits.weights)
    read = _Read(whole, traits.converged, next(filter(None, impossible), None), [])
    if by_session:
        if len(parts) < len(person.sessions):
            singles = person.split(len(person.sessions))
            alone = [sampler_of(model, single, prior).posterior() for single in singles]
        read.sessions.extend(_session(model, sample, prior, person.seed) for sample in alone)
    return read


def _warn(people: People, reads: Sequence[_Read]) -> None:
    if len(too_long := np.flatnonzero(people.sizes > MOST_DECISIONS)):
        note(
            f"Warning: {len(too_long):,} players were not read, such as {people.whose(too_long[0])}. "
            f"The limit is {MOST_DECISIONS:,} decisions a player."
        )
    if impossible := [read.ruled_out for read in reads if read.ruled_out]:
        note(
            f"Warning: {len(impossible):,} players made a choice that the model rules out, such as "
            f"{impossible[0]}. They are marked as not converged."
        )
    if unsettled := sum(not read.converged for read in reads):
        note(f"Warning: the estimates of {unsettled:,} players did not converge.")


@dataclass
class BayesianReader:
    """The `likelihood` reader, and `posterior` where it reads choices.

    Attributes:
        model_id: Names a learnt likelihood. A `Player`'s is fixed by the game's version.
        population: What people are read under. With none, it is the plug-in's priors.
        centre, log_occam_factor: For the model's evidence, as `Population.centre` gives them.
        population_id: The run that fitted it.
        fitted_to: The players whom it was fitted to.
        outsiders: Players who are not of that population, such as a language model's among people.
    """

    materials: Materials
    model: Likelihood
    set_up: SetUp
    model_id: str = ""
    population: Population | None = None
    centre: Population | None = None
    log_occam_factor: float = 0.0
    population_id: str = ""
    fitted_to: Collection[str] = ()
    outsiders: Collection[str] = ()
    training: Sequence[str] = ()

    @property
    def can_resume(self) -> bool:
        """Whether its stored readings can stand. Only a population records which learnt likelihood made them."""
        return bool(self.population_id) or not self.model_id

    def _estimates(self, figures: np.ndarray) -> Estimates:
        """From a `summary` for each row. A trait that the model does not use gets none."""
        names = self.materials.game.trait_names
        placed = np.full((4, len(figures), len(names)), np.nan)
        placed[:, :, [names.index(name) for name in self.model.priors]] = figures.swapaxes(0, 1)
        return Estimates(*placed)

    def _draws(self, sessions: dict[str, _Session]) -> dict[str, Any]:
        return {
            "session_id": list(sessions),
            "traits": [list(self.model.priors)] * len(sessions),
            "draws": [one.draws for one in sessions.values()],
            "log_priors": [one.log_priors for one in sessions.values()],
        }

    def read(self, cohort: Cohort) -> Findings:
        people = People(self.materials, cohort)
        places = people.readable
        names = [cohort.players[place] if cohort.players else "" for place in places]
        reads = people.only(places).map(
            f"players read by {self.set_up.id}",
            functools.partial(_read, self.model, cohort.by_session),
            [
                (None if name in self.outsiders else self.population, name not in self.fitted_to)
                for name in names
            ],
        )
        _warn(people, reads)

        shape, starts, ids = (4, len(self.model.priors)), cohort.starts, cohort.session_ids
        by_player = np.full((len(cohort.sessions), *shape), np.nan)
        by_session = np.full((len(ids), *shape), np.nan)
        converged, sessions = np.ones(len(cohort.sessions), bool), {}
        for place, read in zip(places, reads, strict=True):
            by_player[place] = read.summary
            converged[place] = read.converged and not read.ruled_out
            for number, session in enumerate(read.sessions):
                if people.lengths[place][number]:
                    by_session[starts[place] + number] = session.summary
                    sessions[ids[starts[place] + number]] = session
        tables = {"session_draws": self._draws(sessions)} if cohort.players and sessions else {}
        return Findings(self._estimates(by_session), self._estimates(by_player), converged, tables)
