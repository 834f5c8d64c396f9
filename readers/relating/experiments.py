"""Comparing the arms of an experiment on outcomes that have one value for each player.

This stores each player's arm and outcomes. The view `outcome_comparisons` tests them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from infra.errors import PlaytellError
from readers.inputs.cohorts import logged_game
from readers.relating.predictors import check_known, groups_of
from readers.variables.selection import record_left_out, select_people
from readers.variables.table import ARM, Variable, VariableTable
from warehouse import Workspace
from warehouse.names import plain_name
from warehouse.storage.landing import Writer
from warehouse.storage.runs import instant_run

_LEAST_ON_A_SIDE = 2  # which a variance needs


class ExperimentDesign(NamedTuple):
    """Each field is an option of `compare`."""

    by: str
    outcomes: Sequence[str]
    sides: Sequence[str] = ()
    split: Sequence[float] = ()
    effects: Sequence[float] = ()


def _sides(arm: Variable, players: Sequence[str], named: Sequence[str]) -> list[str]:
    present = {arm.texts[player] for player in players if player in arm.texts}
    sides = list(dict.fromkeys(named)) or sorted(groups_of(arm, players))
    for side in sides:
        if side not in present:
            known = ", ".join(repr(one[:40]) for one in sorted(present)[:12])
            raise PlaytellError(
                f"Nobody has the {arm.name} {side[:60]!r}. It has: {known or 'no values'}."
            )
    if len(sides) < 2:
        raise PlaytellError(f"{arm.name} has fewer than two values. There is nothing to compare.")
    return sides


def _assigned_split(table: VariableTable, sides: Sequence[str]) -> list[float]:
    """The shares in the service's settings, if these are its arms."""
    if not table.from_assignment:
        return []
    shares = dict(
        zip(table.assigned[ARM].to_pylist(), table.assigned["arm_share"].to_pylist(), strict=True)
    )
    return [shares[side] for side in sides]


def _intended_shares(split: Sequence[float], sides: Sequence[str]) -> np.ndarray:
    weights = np.array(split or [1] * len(sides), float)
    if len(weights) != len(sides) or not (np.isfinite(weights) & (weights > 0)).all():
        raise PlaytellError(f"--split needs a positive number for each side: {', '.join(sides)}.")
    return weights / weights.sum()


def _outcome_values(
    outcome: Variable, side_of: dict[str, str], sides: Sequence[str]
) -> list[float | None]:
    """In the order of `side_of`. An outcome that many lack is refused, unless they only joined too late for it."""
    if outcome.numbers is None:
        raise PlaytellError(
            f"{outcome.name} holds text, such as {max(outcome.texts.values())[:40]!r}. "
            "An outcome must be numbers, or yes or no."
        )
    known = [player for player in side_of if player in outcome.numbers]
    should_have_it = known if outcome.is_censored else list(side_of)
    check_known(outcome, should_have_it)
    for side in sides:
        if sum(side_of[player] == side for player in known) < _LEAST_ON_A_SIDE:
            raise PlaytellError(
                f"Fewer than {_LEAST_ON_A_SIDE} players in {side!r} have {outcome.name}."
            )
    return [outcome.numbers.get(player) for player in side_of]


def compare_outcomes(
    workspace: Workspace, name: str, design: ExperimentDesign, where: str | None
) -> str:
    """Returns the run's id."""
    game, table = logged_game(workspace, name), VariableTable(workspace, name)
    selection, arm = select_people(workspace, name, where), table.get(design.by)
    table.from_assignment = arm.name == ARM and len(table.assigned) > 0
    outcomes = {one.name: one for one in map(table.get, design.outcomes)}
    selected = [player for player in table.players if player not in selection.left_out]
    sides = _sides(arm, selected, design.sides)
    side_of = {player: arm.texts[player] for player in selected if arm.texts.get(player) in sides}

    effects = dict(zip(map(plain_name, design.outcomes), design.effects, strict=False))
    settings = {"by": arm.name, "outcomes": list(outcomes), "effects": effects}
    run = instant_run("outcome-comparison", game, 0, settings)
    selection.record(run, name)
    record_left_out(run, name, {player: arm.lack for player in selected if player not in arm.texts})
    shares = _intended_shares(design.split or _assigned_split(table, sides), sides)
    run.add("compared_arms", side=sides, position=np.arange(len(sides)), intended_share=shares)
    for outcome in outcomes.values():
        run.add(
            "compared_outcomes",
            player_id=list(side_of),
            side=list(side_of.values()),
            outcome=outcome.name,
            value=_outcome_values(outcome, side_of, sides),
        )
        record_left_out(
            run, name, {one: outcome.lack for one in side_of if one not in outcome.texts}
        )
    Writer(workspace.path).land_tables(**run.tables())
    return run.id
