"""Keeping each fitted population in the workspace, until the logs outgrow it."""

import functools
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import ndtri

from infra.digests import derive_seed
from readers.inputs.cohorts import people_in_logs
from readers.likelihood.people import People
from readers.population.fitting import Contribution, contribution_of, fit_population, has_returns
from readers.population.model import Population, weight_of_priors
from readers.population.reading import BayesianReader
from readers.population.sites import MOST_SITES
from warehouse import Workspace
from warehouse.games.description import IMPORTED
from warehouse.storage.runs import Run, recorded_run, standing_run

EXPERIMENT = "population"
# Beyond this many sessions the population is fitted to a random sample of players. Its own uncertainty
# is then far below anyone's, and the sites still fit in memory.
MOST_SESSIONS = 5000
_EVEN_SCORES = ndtri((np.arange(200) + 0.5) / 200)


def _keep_parameters(run: Run, reader: BayesianReader, population: Population) -> None:
    names, reader_id = np.array(list(reader.model.priors)), reader.set_up.id
    draw, row, other = np.indices(population.covariance.shape).reshape(3, -1)
    run.add(
        "population_parameters",
        reader_id=reader_id,
        draw=draw,
        trait=names[row],
        other_trait=names[other],
        mean=population.mean[draw, row],
        covariance=population.covariance.ravel(),
        session_sd=population.session_sd[draw, row],
    )


def _keep_in_units(run: Run, reader: BayesianReader, population: Population) -> None:
    for column, (trait, prior) in enumerate(reader.model.priors.items()):
        sd = np.sqrt(population.covariance[:, column, column])
        values = prior.at_scores(population.mean[:, column, None] + sd[:, None] * _EVEN_SCORES)
        in_units = {"mean": values.mean(axis=1), "spread": values.std(axis=1)}
        run.add("population_draws", reader_id=reader.set_up.id, trait=trait, **in_units)


def _load(workspace: Workspace, run_id: str, traits: list[str]) -> Population:
    table = workspace.arrow(
        """SELECT mean, covariance, session_sd FROM population_parameters WHERE run_id = $1
           ORDER BY draw, list_position($2, trait), list_position($2, other_trait)""",
        [run_id, traits],
    )
    mean, covariance, session_sd = (
        column.to_numpy().reshape(-1, len(traits), len(traits)) for column in table.columns
    )
    return Population(mean[..., 0], covariance, session_sd[..., 0])


def _fit(run: Run, reader: BayesianReader, people: People) -> None:
    sample = people.sampled(MOST_SESSIONS, MOST_SITES)
    run.use(sample.cohort.session_ids, IMPORTED)

    def contributions(
        population: Population, margin: np.ndarray, count: int
    ) -> list[Contribution | None]:
        work = functools.partial(contribution_of, reader.model, population, margin)
        return sample.only(range(count)).map(f"players pooled by {reader.set_up.id}", work)

    sessions = [len(own) for own in sample.lengths]
    seed = derive_seed(reader.materials.seed, EXPERIMENT)
    population = fit_population(contributions, sessions, len(reader.model.priors), seed)
    _keep_parameters(run, reader, population)
    if len(sessions) > 1 and len(population.mean) > 1:  # otherwise nothing was learnt of people
        _keep_in_units(run, reader, population)


def pooled(reader: BayesianReader) -> BayesianReader:
    """The reader under the population of the game's logs, which is fitted first unless one stands."""
    materials, workspace = reader.materials, reader.materials.workspace
    game, traits = materials.curriculum.game, list(reader.model.priors)
    members = people_in_logs(workspace, game.name, apart=True)
    people = People(materials, members)
    people = people.only(people.readable)
    settings: dict[str, Any] = {
        "readers": [reader.set_up.id],
        "model": reader.model_id,
        "logs": members.game.columns,
        "session_effects": has_returns([len(own) for own in people.lengths]),
    }
    size = people.size
    if not (run_id := standing_run(workspace, EXPERIMENT, game, settings, size)):
        with recorded_run(
            materials.writer, EXPERIMENT, game, materials.seed, settings | size
        ) as run:
            _fit(run, reader, people)
        run_id = run.id
    outsiders = workspace.rows(
        "SELECT player_id FROM model_players ANTI JOIN log_population USING (game, player_id) WHERE game = ?",
        [game.name],
    )
    fitted_to = workspace.rows(
        "SELECT DISTINCT player_id FROM run_sessions JOIN sessions USING (session_id) WHERE run_id = ?",
        [run_id],
    )
    population, weight = _load(workspace, run_id, traits), weight_of_priors(size["players"])
    centre, log_occam_factor = population.centre()
    return replace(
        reader,
        population=population.toward_priors(weight),
        centre=centre.toward_priors(weight),
        log_occam_factor=(1 - weight) * log_occam_factor,
        population_id=run_id,
        fitted_to={row["player_id"] for row in fitted_to},
        outsiders={row["player_id"] for row in outsiders},
    )
