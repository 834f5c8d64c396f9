"""The files under `rejects/`, which hold the bad rows that imports left out.

Each row names its game and its player, so that it can be erased when that player is forgotten.
"""

import csv
import io
import re
import sys
import uuid
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from infra.files import replace_file
from warehouse.folder import WorkspaceFolder
from warehouse.query.spreadsheets import spreadsheet_cell

# A file has these columns before the log's own, and these after them.
LOCATION_COLUMNS = ["file", "line", "cause"]
OWNER_COLUMNS = ["_game", "_player"]


class RejectedRow(NamedTuple):
    """A bad row of a log: where it was, what is wrong with it, and whose it is."""

    file: str
    line: int
    cause: str
    cells: Sequence[str | None]
    player: str | None


def write_rejects(
    folder: WorkspaceFolder, game: str, names: Sequence[str], rows: Iterable[RejectedRow]
) -> Path:
    """Write a new rejects file for a log whose columns have these names, and return its path."""
    folder.rejects.mkdir(exist_ok=True)
    path = folder.rejects / f"{uuid.uuid4().hex[:12]}.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(spreadsheet_cell, [*LOCATION_COLUMNS, *names, *OWNER_COLUMNS]))
        for row in rows:
            cells = [row.file, row.line, row.cause, *row.cells, game, row.player]
            writer.writerow(map(spreadsheet_cell, cells))
    return path


def read_file(path: Path) -> list[list[str]]:
    """Read a rejects file's header and rows, in such a way that even damaged bytes can be written back."""
    csv.field_size_limit(sys.maxsize)
    with path.open(encoding="utf-8", errors="surrogateescape", newline="") as file:
        return list(csv.reader(file)) or [[]]


class _PossibleOwner(NamedTuple):
    """One guess at whose a rejected row is."""

    game: str | None  # None stands for any game
    cells: list[str]  # the cells that may name the player
    is_named: bool  # whether a match in those cells shows that there is such a player


def _possible_owners(header: list[str], row: list[str]) -> list[_PossibleOwner]:
    if len(row) != len(header):  # the file has been damaged or edited
        return [_PossibleOwner(None, [cell for cell in row if "\n" not in cell], is_named=True)]
    if header[-len(OWNER_COLUMNS) :] != OWNER_COLUMNS:
        return [_PossibleOwner(None, row[len(LOCATION_COLUMNS) :], is_named=True)]
    *cells, game, player = row[len(LOCATION_COLUMNS) :]
    if not player:
        return [_PossibleOwner(game, cells, is_named=False)]
    # A line that used another separator was read whole into its first cell.
    is_one_cell = sum(map(bool, cells)) == 1
    pieces = re.split(r"[,;|\t]", player) if is_one_cell else []
    return [
        _PossibleOwner(game, [player], is_named=True),
        _PossibleOwner(game, pieces, is_named=False),
    ]


class RejectFiles:
    """The rejects files that a workspace has now, for finding and removing players' rows."""

    def __init__(self, folder: WorkspaceFolder) -> None:
        self._paths = sorted(folder.rejects.glob("*.csv"))

    def games_of(self, players: Collection[str]) -> dict[str, set[str | None]]:
        """Find the games in which each of these players may have a row. None stands for any game."""
        by_cell = {spreadsheet_cell(player): player for player in players}
        games: dict[str, set[str | None]] = {player: set() for player in players}
        for header, *rows in map(read_file, self._paths):
            for row in rows:
                for owner in _possible_owners(header, row):
                    if owner.is_named:
                        for cell in by_cell.keys() & owner.cells:
                            games[by_cell[cell]].add(owner.game)
        return games

    def remove_people(self, people: Collection[tuple[str, str]]) -> None:
        """Remove every row that may belong to one of these people, each given as a game and a player."""
        names: dict[str | None, set[str]] = defaultdict(set)
        for game, player in people:
            names[spreadsheet_cell(game)].add(spreadsheet_cell(player))
            names[None].add(spreadsheet_cell(player))
        self._remove(lambda owner: not names[owner.game].isdisjoint(owner.cells))

    def remove_game(self, game: str) -> None:
        """Remove the rows that are known to belong to the game."""
        self._remove(lambda owner: owner.game == spreadsheet_cell(game))

    def _remove(self, is_erased: Callable[[_PossibleOwner], bool]) -> None:
        for path in self._paths:
            header, *rows = read_file(path)
            kept = [row for row in rows if not any(map(is_erased, _possible_owners(header, row)))]
            if rows and not kept:
                path.unlink()
            elif len(kept) < len(rows):
                text = io.StringIO()
                csv.writer(text).writerows([header, *kept])
                replace_file(path, text.getvalue().encode(errors="surrogateescape"))
