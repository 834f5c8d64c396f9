"""The files under `rejects/`. Each row says whose it is, so that it can be forgotten with them."""

import csv
import io
import json
import re
import sys
import uuid
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from infra.files import replace_file
from warehouse.folder import WorkspaceFolder
from warehouse.query.spreadsheets import spreadsheet_cell

_LEADING, _OWNER = ["file", "line", "cause"], ["_game", "_player"]


def write_rejects(
    folder: WorkspaceFolder, game: str, names: Sequence[str], rows: Iterator[Sequence[Any]]
) -> Path:
    """Each row is its file, line and cause, its cells, and its player."""
    folder.rejects.mkdir(exist_ok=True)
    path = folder.rejects / f"{uuid.uuid4().hex[:12]}.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(spreadsheet_cell, [*_LEADING, *names, *_OWNER]))
        writer.writerows(map(spreadsheet_cell, [*cells, game, player]) for *cells, player in rows)
    return path


class _Owner(NamedTuple):
    """Whose a rejected row may be."""

    game: str | None  # None for any
    cells: list[str]  # those that may name its player
    is_named: bool  # whether a match shows that there is such a player


class RejectFiles:
    """`imports` are the rows of that table, which say whose the rows are in a file that does not."""

    def __init__(self, folder: WorkspaceFolder, imports: Sequence[Mapping[str, Any]]) -> None:
        csv.field_size_limit(sys.maxsize)
        self._paths, self._imports = sorted(folder.rejects.glob("*.csv")), imports

    @staticmethod
    def _read(path: Path) -> list[list[str]]:
        """Whatever has happened to the file, its bytes survive being written again."""
        with path.open(encoding="utf-8", errors="surrogateescape", newline="") as file:
            return list(csv.reader(file)) or [[]]

    def _owners(self, header: list[str], row: list[str]) -> list[_Owner]:
        if len(row) != len(header):  # the file has been damaged or edited
            return [_Owner(None, [cell for cell in row if "\n" not in cell], is_named=True)]
        if header[-2:] == _OWNER:
            *cells, game, player = row[len(_LEADING) :]
            if not player:
                return [_Owner(game, cells, is_named=False)]
            # A line with another separator is all in its first cell.
            pieces = re.split(r"[,;|\t]", player) if sum(map(bool, cells)) == 1 else []
            return [_Owner(game, [player], is_named=True), _Owner(game, pieces, is_named=False)]
        owners = []
        for one in self._imports:
            if list(map(spreadsheet_cell, one["columns"])) == header[len(_LEADING) :]:
                column = len(_LEADING) + one["columns"].index(json.loads(one["identity"])["player"])
                owners.append(_Owner(spreadsheet_cell(one["game"]), [row[column]], is_named=True))
        return owners or [_Owner(None, row[len(_LEADING) :], is_named=True)]

    def games_of(self, players: Collection[str]) -> dict[str, set[str | None]]:
        """The games in which each of these players may have a row. None stands for any game."""
        by_cell = {spreadsheet_cell(player): player for player in players}
        games: dict[str, set[str | None]] = {player: set() for player in players}
        for header, *rows in map(self._read, self._paths):
            for row in rows:
                for game, cells, is_named in self._owners(header, row):
                    for cell in by_cell.keys() & cells if is_named else ():
                        games[by_cell[cell]].add(game)
        return games

    def remove_people(self, people: Collection[tuple[str, str]]) -> None:
        """Remove every row that may be of one of these, each a game and a player."""
        names: dict[str | None, set[str]] = defaultdict(set)
        for game, player in people:
            names[spreadsheet_cell(game)].add(spreadsheet_cell(player))
            names[None].add(spreadsheet_cell(player))
        self._remove(lambda owner: not names[owner.game].isdisjoint(owner.cells))

    def remove_game(self, game: str) -> None:
        """Remove the rows that are known to be of the game."""
        self._remove(lambda owner: owner.game == spreadsheet_cell(game))

    def _remove(self, goes: Callable[[_Owner], bool]) -> None:
        for path in self._paths:
            header, *rows = self._read(path)
            kept = [row for row in rows if not any(map(goes, self._owners(header, row)))]
            if rows and not kept:
                path.unlink()
            elif len(kept) < len(rows):
                text = io.StringIO()
                csv.writer(text).writerows([header, *kept])
                replace_file(path, text.getvalue().encode(errors="surrogateescape"))
