"""Comparing models, or a model's regimes, on the levels that both sides attempted.

This stores each side's value on each level. The view `paired_comparisons` tests them.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from infra.errors import PlaytellError
from readers.evaluating.scores import check_named, load_scores
from readers.inputs.cohorts import logged_game
from readers.variables.selection import select_people
from warehouse import Workspace
from warehouse.query import catalog
from warehouse.storage.landing import Writer
from warehouse.storage.runs import Run, instant_run

EXPERIMENT = "paired-comparison"
BY_MODEL, BY_REGIME = "model", "regime"
_MOST_SIDES = 50
_MOST_TOOLS = 30  # the most used
_VALUES = """
    WITH sides AS (
        SELECT *, {within} AS within, {side} AS side, side = $1 AS is_baseline FROM scores WHERE side IN $2
    ), paired AS (
        FROM sides WINDOW own AS (PARTITION BY within)
        QUALIFY bool_or(is_baseline) OVER own AND bool_or(NOT is_baseline) OVER own
    ), tools AS (
        SELECT tool FROM (SELECT unnest(tools) AS tool FROM paired) GROUP BY tool ORDER BY count(*) DESC, tool LIMIT $3
    )
    SELECT player_id, within, side, is_baseline, level, topic, cluster, tool, epochs,
           if(tool IS NULL, score, len(list_filter(tools, lambda one: one = tool)) / epochs) AS value
    FROM paired, (FROM tools UNION ALL SELECT NULL)"""
_SHARED_LEVELS = """SELECT 1 FROM paired WHERE tool IS NULL GROUP BY within, level
                    HAVING bool_or(is_baseline) AND count(*) > 1 LIMIT 1"""


class PairedDesign(NamedTuple):
    """Each field is an option of `compare`."""

    by: str | None  # by default models, or regimes if there is only one model
    sides: Sequence[str] = ()
    scorer: str | None = None
    cluster: str | None = None
    effect: float | None = None


def _present(scores: pa.Table, column: str) -> list[str]:
    return sorted(scores[column].drop_null().unique().to_pylist())


def _sides(by: str, present: list[str], named: Sequence[str]) -> list[str]:
    check_named(by, list(named), present)
    sides = list(dict.fromkeys(named)) or present
    if len(sides) < 2:
        advice = " To tell regimes apart, import the logs with --regime." if by == BY_REGIME else ""
        raise PlaytellError(
            f"There is nothing to compare: this needs two {by}s with scores.{advice}"
        )
    if len(sides) > _MOST_SIDES:
        raise PlaytellError(
            f"There are {len(sides):,} {by}s. Name up to {_MOST_SIDES} with --sides."
        )
    return sides


def add_pairs(run: Run, scores: pa.Table, by: str, sides: Sequence[str]) -> None:
    side, within = ("player_id", "regime") if by == BY_MODEL else ("regime", "player_id")
    with catalog.in_memory() as db:
        db.register("scores", scores)
        query = _VALUES.format(side=side, within=within)
        paired = db.sql(query, params=[sides[0], list(sides), _MOST_TOOLS]).to_arrow_table()
        db.register("paired", paired)
        if not db.execute(_SHARED_LEVELS).fetchall():
            same = "in the same regime" if by == BY_MODEL else "by the same model"
            raise PlaytellError(
                f"No task has a score for both {sides[0]!r} and another {by}, {same}."
            )
    run.add("paired_values", **dict(zip(paired.column_names, paired.columns, strict=True)))


def _without(scores: pa.Table, players: Collection[str]) -> pa.Table:
    return scores.filter(
        pc.invert(pc.is_in(scores["player_id"], pa.array(list(players), pa.string())))
    )


def compare_paired(workspace: Workspace, name: str, design: PairedDesign, where: str | None) -> str:
    """Returns the run's id."""
    game, selection = logged_game(workspace, name), select_people(workspace, name, where)
    scores = _without(
        load_scores(workspace, name, design.scorer, design.cluster), selection.left_out
    )
    models, regimes = _present(scores, "player_id"), _present(scores, "regime")
    are_regimes_meant = set(design.sides) <= set(regimes) if design.sides else len(models) == 1
    by = design.by or (BY_REGIME if regimes and are_regimes_meant else BY_MODEL)
    sides = _sides(by, models if by == BY_MODEL else regimes, design.sides)
    settings = {
        "by": by,
        "scorer": design.scorer,
        "cluster": design.cluster,
        "effect": design.effect,
    }
    run = instant_run(EXPERIMENT, game, 0, settings)
    selection.record(run, name)
    add_pairs(run, scores, by, sides)
    Writer(workspace.path).land_tables(**run.tables())
    return run.id
