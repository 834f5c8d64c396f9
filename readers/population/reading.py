"""The reader that samples each player's posterior, under a fitted population or under the plug-in's priors."""

import functools
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from infra.progress import note
from readers.interface import Cohort, Estimates, Findings, Materials, SetUp
from readers.population.evidence import LaplacePoint
from readers.population.latents import LATENT_DRAWS, SessionLatents, latent_columns, session_latents
from readers.population.model import Population
from readers.population.players import PlayerPosterior, read_player
from readers.sampling.importance import WeightedSample
from readers.sampling.likelihood import Likelihood, PlayerRecord, first_ruled_out, sampler_for
from readers.sampling.normal import Normal
from readers.sampling.player_likelihood import PlayerLikelihood
from readers.sampling.records import MOST_DECISIONS, CohortRecords
from readers.sampling.summaries import PosteriorSummary, summarise
from warehouse.report.wording.phrases import counted

_STORED_SESSION_DRAWS = 100  # from which `compare` fits the population of each side
STORED_PLAYER_DRAWS = 400


class StoredPopulation(NamedTuple):
    """A fitted population, as players are read under it."""

    run_id: str
    draws: Population
    laplace: LaplacePoint
    members: Collection[str]  # the players whom it was fitted to
    # Players who are not of its kind, such as a language model's in a log of people. They get the priors.
    outsiders: Collection[str]
    redundant: Collection[str]  # traits that cannot be told apart, for which `draws` has the priors


class _SessionResult(NamedTuple):
    """One session, read without the player's others."""

    summary: PosteriorSummary
    draws: np.ndarray  # flattened from draws × traits
    log_priors: np.ndarray  # of the draws, under the prior that they were drawn with


class _PlayerResult(NamedTuple):
    summary: PosteriorSummary
    converged: bool
    ruled_out: str | None  # words for a choice that the model rules out
    # The rest are empty unless sessions were asked for.
    sessions: Sequence[_SessionResult] = ()
    draws: np.ndarray = np.empty((0, 0))  # traits × draws, in the traits' own units
    latents: Sequence[SessionLatents] = ()


def _session_result(
    model: Likelihood, posterior: WeightedSample, prior: Normal, seed: int
) -> _SessionResult:
    draws = posterior.resampled(_STORED_SESSION_DRAWS, np.random.default_rng(seed))
    return _SessionResult(
        summarise(model, posterior),
        draws.astype(np.float32).ravel(),
        prior.log_density(draws).astype(np.float32),
    )


def _draws_in_units(model: Likelihood, posterior: WeightedSample, seed: int) -> np.ndarray:
    """They are widened as the intervals are."""
    draws = posterior.resampled(STORED_PLAYER_DRAWS, np.random.default_rng(seed))
    draws = draws + (np.array(model.widening) - 1) * (draws - draws.mean(axis=0))
    by_trait = zip(model.priors.values(), draws.T, strict=True)
    return np.array([prior.at_scores(column) for prior, column in by_trait], np.float32)


def _latents(
    model: Likelihood, record: PlayerRecord, traits: WeightedSample, pooled: PlayerPosterior | None
) -> list[SessionLatents]:
    if not (isinstance(model, PlayerLikelihood) and model.player.has_latents):
        return []
    rng = np.random.default_rng(record.seed)
    if pooled:
        by_session = list(pooled.session_draws(model, LATENT_DRAWS, rng).swapaxes(0, 1))
    else:
        by_session = [traits.resampled(LATENT_DRAWS, rng)] * len(record.sessions)
    return list(
        map(functools.partial(session_latents, model), record.sessions, record.labels, by_session)
    )


def _player_result(
    model: Likelihood,
    by_session: bool,
    record: PlayerRecord,
    population: Population | None,
    is_new: bool,
) -> _PlayerResult:
    # The record is in parts: its sessions if there are session effects, and otherwise the whole of it.
    pooled = None
    if population is None:
        session_prior = Normal.standard(len(model.priors))
        traits = sampler_for(model, record).posterior()
        parts, posteriors = [record], [traits]
    else:
        reading = read_player(model, population, record, is_new)
        traits, pooled = reading.traits, reading.as_likelier_kind
        session_prior = pooled.population.new_session
        parts, posteriors = pooled.sites.records, pooled.sites.separate_posteriors
    ruled_out = (
        first_ruled_out(model, part, posterior)
        for part, posterior in zip(parts, posteriors, strict=True)
    )
    result = _PlayerResult(
        summarise(model, traits), traits.converged, next(filter(None, ruled_out), None)
    )
    if not by_session:
        return result
    if len(parts) < len(record.sessions):
        sessions = record.split(len(record.sessions))
        posteriors = [sampler_for(model, one, session_prior).posterior() for one in sessions]
    return result._replace(
        sessions=[_session_result(model, one, session_prior, record.seed) for one in posteriors],
        draws=_draws_in_units(model, traits, record.seed),
        latents=_latents(model, record, traits, pooled),
    )


def _warn_of_failures(records: CohortRecords, results: Sequence[_PlayerResult]) -> None:
    too_long = np.flatnonzero(records.decisions > MOST_DECISIONS)
    if len(too_long):
        note(
            f"Warning: {len(too_long):,} players were not read, such as {records.label(too_long[0])}. "
            f"The limit is {MOST_DECISIONS:,} decisions a player."
        )
    ruled_out = [result.ruled_out for result in results if result.ruled_out]
    if ruled_out:
        note(
            f"Warning: {counted(len(ruled_out), 'player')} made a choice that the model rules out, such as "
            f"{ruled_out[0]}. They are marked as not converged."
        )
    unconverged = sum(not result.converged for result in results)
    if unconverged:
        note(f"Warning: the estimates of {counted(unconverged, 'player')} did not converge.")


@dataclass
class BayesianReader:
    """The `likelihood` reader, and `posterior` where it reads choices.

    Attributes:
        model_id: Names a neural likelihood. A `Player` needs none, since the game's version fixes it.
        population: What players are read under. Without one, it is the plug-in's priors.
    """

    materials: Materials
    model: Likelihood
    set_up: SetUp
    model_id: str = ""
    population: StoredPopulation | None = None
    training: Sequence[str] = ()

    @property
    def can_resume(self) -> bool:
        """Whether its stored readings are known to be by this very model, and so need not be repeated.

        Readings do not record which neural likelihood made them, but a population does.
        """
        return self.population is not None or not self.model_id

    def _population_for(self, player: str) -> tuple[Population | None, bool]:
        """The population to read the player under, and whether they are new to it."""
        if self.population is None or player in self.population.outsiders:
            return None, True
        return self.population.draws, player not in self.population.members

    def _estimates(self, summaries: dict[int, PosteriorSummary], rows: int) -> Estimates:
        """A row with no summary is NaN, and so is a trait that the model does not use."""
        names = self.materials.game.trait_names
        columns = [names.index(name) for name in self.model.priors]
        figures = np.full((len(PosteriorSummary._fields), rows, len(names)), np.nan)
        for row, summary in summaries.items():
            figures[:, row, columns] = summary
        return Estimates(*figures)

    def _session_draws(self, cohort: Cohort, sessions: dict[int, _SessionResult]) -> dict[str, Any]:
        session_ids = cohort.session_ids
        return {
            "session_id": [session_ids[row] for row in sessions],
            "traits": [list(self.model.priors)] * len(sessions),
            "draws": [session.draws for session in sessions.values()],
            "log_priors": [session.log_priors for session in sessions.values()],
        }

    def _player_draws(
        self, players: Sequence[str], results: Sequence[_PlayerResult]
    ) -> dict[str, Any]:
        traits = list(self.model.priors)
        draws = np.concatenate([result.draws.ravel() for result in results])
        bounds = np.arange(0, len(draws) + 1, STORED_PLAYER_DRAWS, dtype=np.int32)
        return {
            "game": self.materials.game.name,
            "player_id": [player for player in players for _ in traits],
            "trait": traits * len(players),
            "draws": pa.ListArray.from_arrays(bounds, draws),
        }

    def summary_of(self, player: str, record: PlayerRecord) -> PosteriorSummary:
        """What `read` would find of one player who has this record, with nothing stored."""
        return _player_result(self.model, False, record, *self._population_for(player)).summary

    def read(self, cohort: Cohort) -> Findings:
        records = CohortRecords(self.materials, cohort)
        places = records.readable_places
        results = records.only(places).map(
            f"players read by {self.set_up.id}",
            functools.partial(_player_result, self.model, cohort.by_session),
            [self._population_for(cohort.players[i] if cohort.players else "") for i in places],
        )
        _warn_of_failures(records, results)

        first_sessions = cohort.starts
        converged = np.ones(len(records), bool)
        players: dict[int, PosteriorSummary] = {}
        sessions: dict[int, _SessionResult] = {}
        for place, result in zip(places, results, strict=True):
            players[place] = result.summary
            converged[place] = result.converged and not result.ruled_out
            for number, session in enumerate(result.sessions):
                if records.session_lengths[place][number]:
                    sessions[first_sessions[place] + number] = session

        tables = {}
        if cohort.players and sessions:
            tables["session_draws"] = self._session_draws(cohort, sessions)
            read = cohort.only(places)
            tables["player_draws"] = self._player_draws(read.players, results)
            if latents := [one for result in results for one in result.latents]:
                tables["latent_readings"] = latent_columns(read.session_ids, latents)
        session_summaries = {row: session.summary for row, session in sessions.items()}
        return Findings(
            sessions=self._estimates(session_summaries, len(cohort.session_ids)),
            players=self._estimates(players, len(records)),
            converged=converged,
            tables=tables,
        )
