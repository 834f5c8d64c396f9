"""What a game's logs and its simulator do not share, since a word that differs can ruin a reading."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from readers.situations.vocabulary import cells_by_column
from warehouse import Workspace
from warehouse.games.description import DEFAULT_KIND, Game
from warehouse.query.decisions import Decision, columns_of, load_decisions

SAMPLED_SESSIONS = 100  # of each side, which is enough to show its columns and their ranges
# These keep a note to a line or two.
_MOST_NAMED = 8
_LONGEST_NAME = 40

_RANGE_QUANTILES = (
    0.02,
    0.98,
)  # a range is taken between these, so that a few outliers do not set it
# Only a gross difference is reported, such as one of units. The logs' range must go beyond the simulator's by this
# share of its width, or be this many times narrower.
_RANGE_SLACK = 0.5
_NARROWER_BY = 5
# A column is reported as often blank if the logs fill it less than this share as often, less a margin for chance.
_LEAST_FILLED_RATIO = 0.8
_FILLED_MARGIN = 0.05

ROLE_NAMES = {"state": "state column", "attr": "attribute", "result": "result"}


class Mismatch(NamedTuple):
    part: str
    only_in_logs: list[str]
    only_in_simulator: list[str]
    note: str


def quoted_names(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(repr(name[:_LONGEST_NAME]) for name in names[:_MOST_NAMED]) + more


def _unshared(part: str, logged: Collection[str], simulated: Collection[str]) -> Iterator[Mismatch]:
    only_logged = sorted(set(logged) - set(simulated))
    only_simulated = sorted(set(simulated) - set(logged))
    sentences = []
    if only_logged:
        sentences.append(f"Only the logs have the {part} {quoted_names(only_logged)}.")
    if only_simulated:
        sentences.append(f"Only the simulator has the {part} {quoted_names(only_simulated)}.")
    if sentences:
        note = " ".join(sentences)
        yield Mismatch(part, only_logged[:_MOST_NAMED], only_simulated[:_MOST_NAMED], note)


def _options_by_kind(workspace: Workspace, game: Game) -> dict[str, list[str]]:
    sql = "SELECT kind, list(option) AS options FROM option_rates WHERE game = ? AND game_version = ? GROUP BY 1"
    return {row["kind"]: row["options"] for row in workspace.rows(sql, [game.name, game.version])}


def _of_offers(workspace: Workspace, game: Game, logs: Game) -> Iterator[Mismatch]:
    logged = _options_by_kind(workspace, logs)
    simulated = _options_by_kind(workspace, game)
    if list(logged) == [DEFAULT_KIND]:  # a log that names no kinds is matched by option alone
        simulated = {DEFAULT_KIND: [option for options in simulated.values() for option in options]}
    yield from _unshared("kind", logged, simulated)
    for kind in sorted(logged.keys() & simulated.keys()):
        part = "option" if len(logged) == 1 else f"{kind!r} option"
        for mismatch in _unshared(part, logged[kind], simulated[kind]):
            yield mismatch._replace(part="option")


def _of_values(key: str, logged: list[Any], simulated: list[Any]) -> Iterator[Mismatch]:
    """Compares the type of a column on the two sides, and then its levels or its range."""
    role, _, name = key.partition(" ")
    part = ROLE_NAMES[role]
    logged_type = "text" if isinstance(logged[0], str) else "numbers"
    simulated_type = "text" if isinstance(simulated[0], str) else "numbers"
    if logged_type != simulated_type:
        note = f"The {part} {name!r} holds {logged_type} in the logs and {simulated_type} in the simulator."
        yield Mismatch(part, [name], [name], note)
    elif logged_type == "text":
        if set(logged) - set(simulated):
            yield from _unshared(f"{name!r} value", logged, simulated)
    else:
        low, high = np.quantile(logged, _RANGE_QUANTILES)
        simulated_low, simulated_high = np.quantile(simulated, _RANGE_QUANTILES)
        simulated_width = simulated_high - simulated_low
        slack = _RANGE_SLACK * simulated_width
        goes_beyond = low < simulated_low - slack or high > simulated_high + slack
        is_narrower = 0 < _NARROWER_BY * (high - low) < simulated_width
        if goes_beyond or is_narrower:
            note = (
                f"The {part} {name!r} runs from {low:g} to {high:g} in the logs, "
                f"and from {simulated_low:g} to {simulated_high:g} in the simulator."
            )
            yield Mismatch(part, [name], [name], note)


def _of_gaps(key: str, logged: float, simulated: float) -> Iterator[Mismatch]:
    """Compares the shares of decisions that have a value. A blank that stands for zero teaches a `Player` nothing."""
    role, _, name = key.partition(" ")
    if role != "attr" and logged < _LEAST_FILLED_RATIO * simulated - _FILLED_MARGIN:
        note = (
            f"The {ROLE_NAMES[role]} {name!r} is given for {logged:.0%} of decisions in the logs, and for "
            f"{simulated:.0%} in the simulator. A blank cell is a gap, and not a zero."
        )
        yield Mismatch(ROLE_NAMES[role], [], [name], note)


def _sampled_decisions(workspace: Workspace, game: Game, ids: Sequence[str]) -> list[Decision]:
    sessions = load_decisions(workspace, game, ids[:SAMPLED_SESSIONS]).sessions()
    return [decision for session in sessions for decision in session]


def names_in_role(keys: Collection[str], role: str) -> list[str]:
    return [key.removeprefix(f"{role} ") for key in keys if key.startswith(f"{role} ")]


def mismatches(
    workspace: Workspace, game: Game, simulated: Sequence[str], logs: Game, logged: Sequence[str]
) -> list[Mismatch]:
    """`simulated` and `logged` are the sessions of each side, of which a sample is looked at."""
    logged_decisions = _sampled_decisions(workspace, logs, logged)
    simulated_decisions = _sampled_decisions(workspace, game, simulated)
    logged_cells = cells_by_column(logged_decisions)
    simulated_cells = cells_by_column(simulated_decisions)
    logged_keys = columns_of(workspace, logs)
    simulated_keys = {*simulated_cells, *game.columns}

    found = list(_of_offers(workspace, game, logs))
    for role, part in ROLE_NAMES.items():
        found += _unshared(
            part, names_in_role(logged_keys, role), names_in_role(simulated_keys, role)
        )
    for key in sorted(logged_cells.keys() & simulated_cells.keys()):
        if logged_cells[key] and simulated_cells[key]:
            found += _of_values(key, logged_cells[key], simulated_cells[key])
            found += _of_gaps(
                key,
                logged=len(logged_cells[key]) / len(logged_decisions),
                simulated=len(simulated_cells[key]) / len(simulated_decisions),
            )
    return found
