"""The files under `rejects/`. Each row says whose it is, so that it can be forgotten with them."""

import csv
import io
import json
import sys
import uuid
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from infra.files import replace_file
from warehouse.query.spreadsheets import spreadsheet_cell
from warehouse.storage.folder import Folder

_LEADING, _OWNER = ["file", "line", "cause"], ["_game", "_player"]


def write_rejects(
    folder: Folder, game: str, names: Sequence[str], rows: Iterator[Sequence[Any]]
) -> Path:
    """Each row is its file, line and cause, its cells, and its player."""
    folder.rejects.mkdir(exist_ok=True)
    path = folder.rejects / f"{uuid.uuid4().hex[:12]}.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(spreadsheet_cell, [*_LEADING, *names, *_OWNER]))
        writer.writerows(map(spreadsheet_cell, [*cells, game, player]) for *cells, player in rows)
    return path


class Rejects:
    """`imports` are the rows of that table, which say whose the rows are in a file that does not."""

    def __init__(self, folder: Folder, imports: Sequence[Mapping[str, Any]]) -> None:
        csv.field_size_limit(sys.maxsize)
        self._paths, self._imports = sorted(folder.rejects.glob("*.csv")), imports

    @staticmethod
    def _read(path: Path) -> list[list[str]]:
        """Whatever has happened to the file, its bytes survive being written again."""
        with path.open(encoding="utf-8", errors="surrogateescape", newline="") as file:
            return list(csv.reader(file)) or [[]]

    def _owners(self, header: list[str], row: list[str]) -> list[tuple[str | None, list[str]]]:
        """Each game that a row may be of, or None for any, with the cells that may name its player."""
        if header[-2:] == _OWNER and len(row) == len(header):
            return [(row[-2], row[-1:] if row[-1] else row[3:-2])]
        if len(row) != len(header):
            return [(None, [cell for cell in row if "\n" not in cell])]
        return [
            (
                spreadsheet_cell(one["game"]),
                [row[3 + one["columns"].index(json.loads(one["identity"])["player"])]],
            )
            for one in self._imports
            if list(map(spreadsheet_cell, one["columns"])) == header[3:]
        ] or [(None, row[3:])]

    def games_of(self, players: Collection[str]) -> dict[str, set[str | None]]:
        """The games in which each of these players may have a row. None stands for any game."""
        by_cell = {spreadsheet_cell(player): player for player in players}
        games: dict[str, set[str | None]] = {player: set() for player in players}
        for header, *rows in map(self._read, self._paths):
            for row in rows:
                for game, cells in self._owners(header, row):
                    for cell in by_cell.keys() & cells:
                        games[by_cell[cell]].add(game)
        return games

    def remove_people(self, people: Collection[tuple[str, str]]) -> None:
        """Remove every row that may be of one of these, each a game and a player."""
        names: dict[str | None, set[str]] = defaultdict(set)
        for game, player in people:
            names[spreadsheet_cell(game)].add(spreadsheet_cell(player))
            names[None].add(spreadsheet_cell(player))
        self._remove(lambda game, cells: not names[game].isdisjoint(cells))

    def remove_game(self, game: str) -> None:
        """Remove the rows that are known to be of the game."""
        self._remove(lambda whose, _: whose == spreadsheet_cell(game))

    def _remove(self, goes: Callable[[str | None, list[str]], bool]) -> None:
        for path in self._paths:
            header, *rows = self._read(path)
            kept = [
                row for row in rows if not any(goes(*owner) for owner in self._owners(header, row))
            ]
            if rows and not kept:
                path.unlink()
            elif len(kept) < len(rows):
                text = io.StringIO()
                csv.writer(text).writerows([header, *kept])
                replace_file(path, text.getvalue().encode(errors="surrogateescape"))
