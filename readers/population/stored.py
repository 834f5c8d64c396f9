"""Keeping each fitted population in the workspace, and reusing it until the logs outgrow it."""

import functools
from collections.abc import Collection
from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from infra.digests import derive_seed
from readers.inputs.cohorts import people_in_logs
from readers.interface import Materials
from readers.population.evidence import laplace_point
from readers.population.fitting import (
    Contribution,
    can_fit_session_effects,
    contribution_of,
    fit_population,
)
from readers.population.model import Population, weight_of_priors
from readers.population.reading import BayesianReader, StoredPopulation
from readers.population.redundancy import are_redundant, session_scores
from readers.population.sites import MOST_SITES
from readers.sampling.player_likelihood import PlayerLikelihood
from readers.sampling.records import CohortRecords
from warehouse import Workspace
from warehouse.games.description import IMPORTED
from warehouse.games.priors import Prior
from warehouse.storage.runs import Run, recorded_run, standing_run

_EXPERIMENT = "population"
# With more sessions than this, the population is fitted to a random sample of players. Its own uncertainty is
# then still far below any player's, and the sites fit in memory.
_MOST_SESSIONS = 5000
_REDUNDANCY_SESSIONS = 300  # that are tested for traits that cannot be told apart
# Evenly spaced quantiles of a standard normal, over which a trait's mean and SD in its own units are taken.
_NORMAL_QUANTILES = ndtri((np.arange(200) + 0.5) / 200)
_REDUNDANT = "SELECT trait FROM redundant_traits WHERE run_id = ?"


def population_members(materials: Materials) -> CohortRecords:
    """The records of the people in the game's logs who are selected, and can be read."""
    left_out = materials.selection.left_out
    people = people_in_logs(materials.workspace, materials.game.name, apart=True, without=left_out)
    return CohortRecords(materials, people).readable()


def _store_parameters(run: Run, reader: BayesianReader, population: Population) -> None:
    names = np.array(list(reader.model.priors))
    draw, trait, other_trait = np.indices(population.covariance.shape).reshape(3, -1)
    run.add(
        "population_parameters",
        reader_id=reader.set_up.id,
        draw=draw,
        trait=names[trait],
        other_trait=names[other_trait],
        mean=population.mean[draw, trait],
        covariance=population.covariance.ravel(),
        session_sd=population.session_sd[draw, trait],
    )


def load_parameters(workspace: Workspace, run_id: str, traits: list[str]) -> Population:
    table = workspace.arrow(
        """SELECT mean, covariance, session_sd FROM population_parameters WHERE run_id = $1
           ORDER BY draw, list_position($2, trait), list_position($2, other_trait)""",
        [run_id, traits],
    )
    mean, covariance, session_sd = (
        column.to_numpy().reshape(-1, len(traits), len(traits)) for column in table.columns
    )
    return Population(mean[..., 0], covariance, session_sd[..., 0])


def moments_in_units(
    population: Population, column: int, prior: Prior
) -> tuple[np.ndarray, np.ndarray]:
    """For each draw, one trait's mean and its SD between players, in its own units."""
    mean, sd = population.mean[:, column, None], population.player_sd[:, column, None]
    values = prior.at_scores(mean + sd * _NORMAL_QUANTILES)
    return values.mean(axis=1), values.std(axis=1)


def _redundant_traits(reader: BayesianReader, members: CohortRecords) -> list[str]:
    """A neural likelihood is too rough for the test, so it has none."""
    if not isinstance(reader.model, PlayerLikelihood):
        return []
    sample, names = members.sampled(_REDUNDANCY_SESSIONS), np.array(list(reader.model.priors))
    work = functools.partial(session_scores, reader.model)
    scores = sample.map(f"players screened by {reader.set_up.id}", work)
    return names[are_redundant(scores, len(names))].tolist()


def _store_in_units(
    run: Run, reader: BayesianReader, population: Population, redundant: Collection[str]
) -> None:
    reader_id, means = reader.set_up.id, {}
    for column, (name, prior) in enumerate(reader.model.priors.items()):
        if name in redundant:
            continue
        means[name], spread = moments_in_units(population, column, prior)
        run.add(
            "population_draws", reader_id=reader_id, trait=name, mean=means[name], spread=spread
        )
    on_normal_scale = dict(zip(reader.model.priors, population.mean.T, strict=True))
    for trait in reader.materials.game.traits:
        baseline = trait.condition.baseline if trait.condition else trait.name
        if baseline != trait.name and {baseline, trait.name} <= means.keys():
            run.add(
                "condition_draws",
                reader_id=reader_id,
                trait=trait.name,
                before=means[baseline],
                after=means[trait.name],
                shift=on_normal_scale[trait.name] - on_normal_scale[baseline],
            )


def _fit_and_store(run: Run, reader: BayesianReader, members: CohortRecords) -> None:
    sample = members.sampled(_MOST_SESSIONS, MOST_SITES)
    run.use(sample.cohort.session_ids, IMPORTED)

    def contributions_under(
        population: Population, margin: np.ndarray, players: int
    ) -> list[Contribution | None]:
        work = functools.partial(contribution_of, reader.model, population, margin)
        return sample.only(range(players)).map(f"players pooled by {reader.set_up.id}", work)

    seed = derive_seed(reader.materials.seed, _EXPERIMENT)
    fit = fit_population(contributions_under, sample.session_counts, len(reader.model.priors), seed)
    _store_parameters(run, reader, fit.population)
    redundant = _redundant_traits(reader, members)
    if redundant:
        run.add("redundant_traits", reader_id=reader.set_up.id, trait=redundant)
    # One player's sessions can show session effects, but nothing of how players differ.
    if len(sample) > 1 and fit.population.is_fitted:
        _store_in_units(run, reader, fit.population, redundant)
    run.add(
        "population_chains",
        reader_id=[reader.set_up.id],
        players=[fit.players],
        effective_draws=[fit.effective_draws],
    )


def _population_run(reader: BayesianReader, members: CohortRecords) -> str:
    """The run whose population still stands, or else a new one."""
    materials = reader.materials
    game = materials.training_source.game
    settings = {
        "readers": [reader.set_up.id],
        "model": reader.model_id,
        "logs": members.cohort.game.columns,
        "session_effects": can_fit_session_effects(members.session_counts),
        "left_out": materials.selection.version,
    }
    if run_id := standing_run(materials.workspace, _EXPERIMENT, game, settings, members.size):
        return run_id
    with recorded_run(
        materials.writer, _EXPERIMENT, game, materials.seed, settings | members.size
    ) as run:
        _fit_and_store(run, reader, members)
    return run.id


def pooled(reader: BayesianReader, members: CohortRecords) -> BayesianReader:
    """The reader under the population of the game's logs, which is fitted first if need be."""
    return under_population(reader, _population_run(reader, members), len(members))


def under_population(reader: BayesianReader, run_id: str, players: int) -> BayesianReader:
    """The reader under a stored population, in a log that has this many players."""
    workspace = reader.materials.workspace
    fitted_to = workspace.rows(
        "SELECT DISTINCT player_id FROM run_sessions JOIN sessions USING (session_id) WHERE run_id = ?",
        [run_id],
    )
    outsiders = workspace.rows(
        "SELECT player_id FROM model_players ANTI JOIN log_population USING (game, player_id) WHERE game = ?",
        [reader.materials.game.name],
    )
    traits = list(reader.model.priors)
    draws = load_parameters(workspace, run_id, traits)
    redundant = [row["trait"] for row in workspace.rows(_REDUNDANT, [run_id])]
    laplace, weight = laplace_point(draws), weight_of_priors(players)
    if redundant:
        assert isinstance(reader.model, PlayerLikelihood)
        reader = replace(reader, model=reader.model._replace(is_redundant=True))
        draws = draws.without_pooling(np.isin(traits, redundant))
    population = StoredPopulation(
        run_id,
        draws.toward_priors(weight),
        laplace.toward_priors(weight),
        members={row["player_id"] for row in fitted_to},
        outsiders={row["player_id"] for row in outsiders},
        redundant=redundant,
    )
    return replace(reader, population=population)
