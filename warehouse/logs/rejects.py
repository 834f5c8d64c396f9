"""The files under `rejects/`. Each row says whose it is, so that it can be forgotten with them."""

import csv
import io
import json
import sys
import uuid
from collections.abc import Iterator, Mapping, Sequence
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

    def games_of(self, player: str) -> set[str | None]:
        files, name = map(self._read, self._paths), spreadsheet_cell(player)
        return {
            game
            for header, *rows in files
            for row in rows
            for game, cells in self._owners(header, row)
            if name in cells
        }

    def remove(self, game: str, player: str | None) -> None:
        """One player's rows, or all those that are known to be of the game."""
        games = (spreadsheet_cell(game), *[None] * (player is not None))
        for path in self._paths:
            header, *rows = self._read(path)
            kept = [
                row
                for row in rows
                if not any(
                    whose in games and (player is None or spreadsheet_cell(player) in cells)
                    for whose, cells in self._owners(header, row)
                )
            ]
            if len(kept) < len(rows):
                csv.writer(text := io.StringIO()).writerows([header, *kept])
                replace_file(path, text.getvalue().encode(errors="surrogateescape"))
            if rows and not kept:
                path.unlink()
