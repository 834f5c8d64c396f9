"""What a game's logs and its simulator do not share, since a word that differs can ruin a reading."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from readers.situations.vocabulary import cells_by_column
from warehouse import Workspace
from warehouse.games.description import DEFAULT_KIND, Game
from warehouse.query.decisions import columns_of, load_decisions

_NAMED, SAMPLED_SESSIONS = 8, 100
_PARTS = {"state": "state column", "attr": "attribute", "result": "result"}


class Mismatch(NamedTuple):
    part: str
    only_in_logs: list[str]
    only_in_simulator: list[str]
    note: str


def _quoted(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return ", ".join(repr(name[:40]) for name in names[:_NAMED]) + more


def _unshared(part: str, logged: Collection[str], simulated: Collection[str]) -> Iterator[Mismatch]:
    theirs, ours = sorted(set(logged) - set(simulated)), sorted(set(simulated) - set(logged))
    sides = {"Only the logs have": theirs, "Only the simulator has": ours}
    if said := [f"{side} the {part} {_quoted(names)}." for side, names in sides.items() if names]:
        yield Mismatch(part, theirs[:_NAMED], ours[:_NAMED], " ".join(said))


def _of_offers(workspace: Workspace, game: Game, logs: Game) -> Iterator[Mismatch]:
    sql = "SELECT kind, list(option) AS options FROM option_rates WHERE game = ? AND game_version = ? GROUP BY 1"
    logged, simulated = (
        {row["kind"]: row["options"] for row in workspace.rows(sql, [one.name, one.version])}
        for one in (logs, game)
    )
    if list(logged) == [DEFAULT_KIND]:  # a log that names no kinds is matched by option alone
        simulated = {DEFAULT_KIND: [option for options in simulated.values() for option in options]}
    yield from _unshared("kind", logged, simulated)
    for kind in sorted(logged.keys() & simulated.keys()):
        part = "option" if len(logged) == 1 else f"{kind!r} option"
        for mismatch in _unshared(part, logged[kind], simulated[kind]):
            yield mismatch._replace(part="option")


def _of_values(column: str, logged: list[Any], simulated: list[Any]) -> Iterator[Mismatch]:
    role, _, name = column.partition(" ")
    texts = [isinstance(cells[0], str) for cells in (logged, simulated)]
    if all(texts):
        if set(logged) - set(simulated):
            yield from _unshared(f"{name!r} value", logged, simulated)
    elif any(texts):
        held = ["text" if text else "numbers" for text in texts]
        note = f"The {_PARTS[role]} {name!r} holds {held[0]} in the logs and {held[1]} in the simulator."
        yield Mismatch(_PARTS[role], [name], [name], note)
    else:
        (low, high), (least, most) = (
            np.quantile(cells, [0.02, 0.98]) for cells in (logged, simulated)
        )
        room = (most - least) / 2
        if low < least - room or high > most + room or 0 < 5 * (high - low) < most - least:
            note = (
                f"The {_PARTS[role]} {name!r} runs from {low:g} to {high:g} in the logs, "
                f"and from {least:g} to {most:g} in the simulator."
            )
            yield Mismatch(_PARTS[role], [name], [name], note)


def _of_gaps(column: str, logged: float, simulated: float) -> Iterator[Mismatch]:
    """A blank that stands for zero would silently teach a `Player` nothing."""
    role, _, name = column.partition(" ")
    if role != "attr" and logged < 0.8 * simulated - 0.05:
        note = (
            f"The {_PARTS[role]} {name!r} is given for {logged:.0%} of decisions in the logs, and for "
            f"{simulated:.0%} in the simulator. A blank cell is a gap, and not a zero."
        )
        yield Mismatch(_PARTS[role], [], [name], note)


def mismatches(
    workspace: Workspace, game: Game, simulated: Sequence[str], logs: Game, logged: Sequence[str]
) -> list[Mismatch]:
    """`simulated` and `logged` are sessions of each side, of which a sample is looked at."""
    samples = [
        [
            d
            for one in load_decisions(workspace, side, ids[:SAMPLED_SESSIONS]).sessions()
            for d in one
        ]
        for side, ids in ((logs, logged), (game, simulated))
    ]
    theirs, ours = map(cells_by_column, samples)
    found = list(_of_offers(workspace, game, logs))
    names = (columns_of(workspace, logs), {*ours, *game.columns})
    for role, part in _PARTS.items():
        found += _unshared(
            part,
            *([c.partition(" ")[2] for c in side if c.startswith(f"{role} ")] for side in names),
        )
    for column in sorted(theirs.keys() & ours.keys()):
        if theirs[column] and ours[column]:
            found += _of_values(column, theirs[column], ours[column])
            found += _of_gaps(
                column, len(theirs[column]) / len(samples[0]), len(ours[column]) / len(samples[1])
            )
    return found
