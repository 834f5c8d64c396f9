"""Relating traits to people's variables, with and without the people whom the model does not predict."""

import functools
import math
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from infra.digests import derive_seed
from infra.errors import PlaytellError
from infra.progress import note, progress
from readers.population.fitting import contribution_of
from readers.population.reading import BayesianReader
from readers.population.regression import margin_for, slope_draws
from readers.population.sites import MOST_SITES
from readers.relating.predictors import RegressionDesign
from readers.sampling.records import CohortRecords
from readers.skill import NAME as SKILL
from readers.variables.table import Variable
from warehouse import Workspace
from warehouse.report.wording.phrases import listed
from warehouse.storage.runs import Run

_MOST_SESSIONS = 20_000  # whose sites fit in memory. A larger log is sampled.
_STORED_DRAWS = 2000
_ESTIMATES = """SELECT player_id, trait, estimate FROM profiles
                WHERE game = ? AND reader_id = ? AND player_id IN (SELECT unnest(?::TEXT[]))
                  AND trait NOT IN (SELECT unnest(?::TEXT[]))"""
_UNPREDICTED = "SELECT player_id, flagged OR near_even AS is_unpredicted FROM player_fit WHERE game = ? AND policy = ?"


class TraitSource(NamedTuple):
    """A model whose traits can be regressed on people's variables."""

    reader_id: str
    traits: list[str]
    players: list[str]
    # Takes some players, their standardised predictors and a generator. Gives draws × predictors × traits.
    slopes: Callable[[Sequence[str], np.ndarray, np.random.Generator], np.ndarray]
    unpredicted: Collection[str] | None  # None if people were not checked
    unusable: dict[str, str]  # the reason, for each person who cannot take part
    policy: str | None = None
    unreported: Collection[
        str
    ] = ()  # its traits that are redundant, or reported under another model


def choice_traits(reader: BayesianReader, records: CohortRecords) -> TraitSource:
    """Make each player's sites once, for all the regressions."""
    assert reader.population
    materials, population = reader.materials, reader.population.draws
    sample = records.sampled(_MOST_SESSIONS, MOST_SITES)
    work = functools.partial(contribution_of, reader.model, population, margin_for(population))
    made = dict(zip(sample.cohort.players, sample.map("players prepared", work), strict=True))
    sites = {player: own for player, own in made.items() if own}
    unusable = {
        player: "the sampler did not converge" if player in made else "not in the random sample"
        for player in records.cohort.players
        if player not in sites
    }

    def slopes(
        players: Sequence[str], predictors: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        return slope_draws([sites[player] for player in players], population, predictors, rng)

    fits = materials.workspace.rows(_UNPREDICTED, [materials.game.name, materials.policy])
    unpredicted = {row["player_id"] for row in fits if row["is_unpredicted"]} if fits else None
    traits = list(reader.model.priors)
    if redundant := sorted(reader.population.redundant):
        note(f"{listed(redundant)} cannot be told apart, so they are not related to anything.")
    return TraitSource(
        reader.set_up.id,
        traits,
        sorted(sites),
        slopes,
        unpredicted,
        unusable,
        materials.policy,
        redundant,
    )


def skill_trait(workspace: Workspace, game: str, players: Sequence[str]) -> TraitSource:
    from readers.skill.regression import skill_slope_draws  # Only such a game pays for its kernels.

    slopes = functools.partial(skill_slope_draws, workspace, game)
    return TraitSource(SKILL, [SKILL], sorted(players), slopes, None, {})


def _sd_draws(values: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """The people are a sample, so a variable's SD is uncertain too. Its logarithm's variance is by the delta method."""
    kurtosis = np.mean(values**4) / values.var() ** 2
    return values.std() * rng.lognormal(0, np.sqrt(max(kurtosis - 1, 0) / (4 * len(values))), count)


def relation_draws(
    source: TraitSource, design: RegressionDesign, rng: np.random.Generator
) -> Iterator[dict[str, Any]]:
    """The columns of `relation_draws`, for each tested predictor and trait."""
    slopes = source.slopes(design.players, design.standardised, rng)
    thinning = math.ceil(len(slopes) / _STORED_DRAWS)
    slopes = slopes[::thinning]
    for place, predictor in enumerate(design.tested):
        sd = _sd_draws(design.adjusted(place), len(slopes), rng)
        for trait, slope in zip(source.traits, slopes[:, place].T, strict=True):
            if trait in source.unreported:
                continue
            explained = slope * sd  # in residual standard deviations of the trait
            yield {
                "policy": source.policy,
                "trait": trait,
                "variable": predictor.variable,
                "category": predictor.category,
                "baseline": predictor.baseline,
                "players": np.full(len(slope), predictor.is_compared.sum()),
                "correlation": explained / np.hypot(explained, 1),
                "slope": slope / predictor.values.std(),
            }


def _store_values(run: Run, source: TraitSource, design: RegressionDesign) -> None:
    for predictor in design.tested:
        players = np.array(design.players)[predictor.is_compared].tolist()
        unpredicted = source.unpredicted
        run.add(
            "related_values",
            player_id=players,
            variable=predictor.variable,
            category=predictor.category,
            value=predictor.values[predictor.is_compared],
            is_predicted=None
            if unpredicted is None
            else [one not in unpredicted for one in players],
        )


def _designs(
    source: TraitSource, variable: Variable, covariates: Sequence[Variable]
) -> dict[str, RegressionDesign]:
    """By sample: everyone, and then those whom the model predicts, if they are fewer but still enough."""
    everyone = RegressionDesign(variable, covariates, source.players)
    predicted = [player for player in everyone.players if player not in (source.unpredicted or ())]
    if len(predicted) < len(everyone.players):
        try:
            return {
                "everyone": everyone,
                "predicted": RegressionDesign(variable, covariates, predicted),
            }
        except PlaytellError as refusal:
            note(f"There is no refit to the people whom the model predicts. {refusal}")
    return {"everyone": everyone}


def store_relations(
    run: Run,
    workspace: Workspace,
    game: str,
    source: TraitSource,
    variables: Sequence[Variable],
    covariates: Sequence[Variable],
    seed: int,
) -> None:
    """Each variable gets a regression of its own, with the same covariates."""
    estimates = workspace.arrow(
        _ESTIMATES, [game, source.reader_id, source.players, list(source.unreported)]
    )
    run.add(
        "related_estimates", **dict(zip(estimates.column_names, estimates.columns, strict=True))
    )
    with progress("variables related", len(variables)) as advance:
        for variable in variables:
            designs = _designs(source, variable, covariates)
            _store_values(run, source, designs["everyone"])
            for sample, design in designs.items():
                rng = np.random.default_rng(derive_seed(seed, "relation", variable.name, sample))
                for columns in relation_draws(source, design, rng):
                    run.add("relation_draws", sample=sample, **columns)
            advance(1)
