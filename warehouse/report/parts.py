"""What a report is made of, and what each section is given to make it."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from warehouse.query.workspace import Workspace
from warehouse.report.findings import Rows


class Film(NamedTuple):
    """One session, as a browser shows it."""

    session_id: str
    frames: Mapping[str, Any]
    script: str  # defines drawScene(pen, frames, scene, next, share)


class Published(NamedTuple):
    """A paper's figures, to compare ours with."""

    recovery: Mapping[str, Mapping[str, float]] = {}
    probe: Mapping[str, float] = {}
    collision: Mapping[str, float] = {}
    ablation: Mapping[str, float] = {}


class Extras(NamedTuple):
    """What only a game's simulator can add to its report."""

    version: str = ""
    published: Published = Published()
    film: Callable[[Workspace, str], Film] | None = None


class Answer(NamedTuple):
    sql: str
    rows: Rows


@dataclass
class Figure:
    title: str
    caption: str
    sql: str
    image: str | None = None  # a data URL
    table: Rows | None = None
    replay: Film | None = None
    digits: int = 2
    folded: str | None = None  # if given, the table is hidden behind these words


@dataclass
class Section:
    title: str
    findings: list[str] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)


@dataclass
class Subject:
    """One game's part of the report."""

    workspace: Workspace
    game: str
    runs: dict[str, str]  # the run to show for each experiment
    extras: Extras
    pinned: str | None = None  # a run that was asked for by name

    def query(self, sql: str) -> Answer:
        """The query is shown to the reader, so its values are literals, not parameters."""
        sql = inspect.cleandoc(sql)
        return Answer(sql, self.workspace.rows(sql))

    def table(self, title: str, caption: str, sql: str, digits: int = 2) -> Figure:
        sql, rows = self.query(sql)
        return Figure(title, caption, sql, table=rows, digits=digits)


def column_of(rows: Rows, name: str) -> list[Any]:
    return [float("nan") if row[name] is None else row[name] for row in rows]


def shown(value: Any, digits: int = 2) -> str:
    if value is None:
        return "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.{digits}f}"
    return f"{value:,}" if isinstance(value, int) else str(value)
