"""A discovery's rows in the warehouse."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
from scipy.special import ndtri

from readers.checking.statistics import Tally
from readers.discovery.candidates import ModelChange
from readers.discovery.fitting.validation import PredictiveGain
from readers.discovery.fitting.variational import CandidateFit
from readers.discovery.people import PeopleSplit, real_choices
from readers.discovery.rivals import MissingComponent
from readers.discovery.search import SearchStep, TriedChange
from warehouse import Workspace
from warehouse.storage.batches import rows_of
from warehouse.storage.landing import Writer
from warehouse.storage.runs import Run

_QUANTILES = {"median": 0.5, "population_lo": 0.05, "population_hi": 0.95}
_GAIN_COLUMNS = ("gain", "standard_error", "needed")  # the fields of `PredictiveGain`


def commit_step(writer: Writer, run_id: str, number: int, step: SearchStep) -> None:
    """It is committed at once, and not with the run's results, so that a killed search can resume."""
    rows = [
        {
            "run_id": run_id,
            "step": number,
            "position": position,
            **tried.change._asdict(),
            **dict(zip(_GAIN_COLUMNS, tried.gain or [None] * len(_GAIN_COLUMNS), strict=True)),
            "accepted": tried.is_accepted,
            "split_half": tried.split_half,
        }
        for position, tried in enumerate(step)
    ]
    writer.land_tables(discovery_steps=rows_of("discovery_steps", rows))


def stored_steps(workspace: Workspace, run_id: str) -> list[SearchStep]:
    rows = workspace.rows("FROM discovery_steps WHERE run_id = ? ORDER BY step, position", [run_id])
    return [
        [
            TriedChange(
                ModelChange(*(row[name] for name in ModelChange._fields)),
                None if row["gain"] is None else PredictiveGain(*(row[n] for n in _GAIN_COLUMNS)),
                row["accepted"],
                row["split_half"],
            )
            for row in own
        ]
        for _, own in itertools.groupby(rows, lambda row: row["step"])
    ]


def add_rows(run: Run, table: str, rows: Iterable[Mapping[str, object]]) -> None:
    run.add_table(table, rows_of(table, [{"run_id": run.id, **row} for row in rows]))


def _parameter_rows(fit: CandidateFit) -> Iterator[dict[str, object]]:
    model, population = fit.model, fit.population
    for component in model.components:
        for parameter in component.parameters:
            column = model.parameter_names.index(parameter.name)
            values = population.mean[column] + population.sd[column] * ndtri([*_QUANTILES.values()])
            yield {
                "position": column,
                "parameter": parameter.name,
                "component": component.name,
                "about": parameter.about,
                "is_trait": parameter.name in model.traits,
                **dict(zip(_QUANTILES, parameter.link.to_units(values).tolist(), strict=True)),
            }


def add_model(run: Run, fit: CandidateFit) -> None:
    words = {"about", "equation", "citation"}
    components = [
        {"position": position, "component": one.name, **one.model_dump(include=words)}
        for position, one in enumerate(fit.model.components)
    ]
    add_rows(run, "discovery_components", components)
    add_rows(run, "discovery_parameters", _parameter_rows(fit))


def add_recovery(run: Run, fit: CandidateFit, truth: np.ndarray, estimates: np.ndarray) -> None:
    for column, parameter in enumerate(fit.model.parameters):
        if parameter.name in fit.model.traits:
            run.add(
                "discovery_recovery_trials",
                parameter=parameter.name,
                truth=parameter.link.to_units(truth[:, column]),
                estimate=parameter.link.to_units(estimates[:, column]),
            )


def add_losses(
    run: Run, people: PeopleSplit, role: str, predictor: str, losses: Sequence[float]
) -> None:
    run.add(
        "discovery_losses",
        player_id=people.final_players,
        role=role,
        predictor=predictor,
        decisions=[real_choices(record) for record in people.final],
        loss=list(losses),
    )


def add_behaviours(run: Run, totals: Mapping[str, Tally]) -> None:
    if totals:
        run.add(
            "discovery_behaviours",
            statistic=list(totals),
            position=np.arange(len(totals)),
            chances=[int(tally.opportunities) for tally in totals.values()],
            done=[int(tally.observed) for tally in totals.values()],
            expected=[float(tally.expected) for tally in totals.values()],
            variance=[float(tally.variance) for tally in totals.values()],
        )


def add_missing(run: Run, rival: str, missing: Sequence[MissingComponent]) -> None:
    rows = [
        {
            "rival": rival,
            "component": one.name,
            "builds_on": ", ".join(one.needs),
            "gain": one.gain.nats,
            "standard_error": one.gain.standard_error,
        }
        for one in missing
    ]
    add_rows(run, "discovery_additions", rows)
