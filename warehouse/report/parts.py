"""What a report is made of, and what each section is given to make it."""

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from warehouse.games.description import Game
from warehouse.query.catalog import literal
from warehouse.query.workspace import Workspace
from warehouse.report.charts import Chart, Ranges
from warehouse.report.findings import Rows
from warehouse.report.wording import said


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
    """What only a built-in game's simulator can add to its report."""

    version: str = ""
    published: Published = Published()
    film: Callable[[Workspace, str], Film] | None = None


class Query(NamedTuple):
    sql: str
    rows: Rows


@dataclass
class Figure:
    title: str
    caption: str
    sql: str
    charts: Sequence[Chart] = ()
    table: Sequence[Sequence[str]] = ()  # with its header first
    is_detail: bool = False  # it folds away


class Answer(NamedTuple):
    """A card on the first screen. The lowest `place` comes first."""

    place: int
    question: str
    figure: str
    words: str
    chart: Ranges
    but: str = ""  # the bad news


@dataclass
class Section:
    title: str
    findings: list[str] = field(default_factory=list)  # the first is its conclusion
    figures: list[Figure] = field(default_factory=list)
    answers: list[Answer] = field(default_factory=list)
    players: Mapping[str, Any] | None = None  # what `players.js` shows
    terms: dict[str, str] = field(default_factory=dict)  # that first appear here

    def add(
        self,
        title: str,
        caption: str,
        query: Query,
        charts: Iterable[Chart] = (),
        columns: Mapping[str, str] | None = None,
        detail: bool = False,
    ) -> None:
        """A figure, if its query has rows. `columns` has a template for each heading of a table."""
        if query.rows:
            cells = (
                [[said(cell, row) for cell in columns.values()] for row in query.rows]
                if columns
                else []
            )
            table = [list(columns), *cells] if columns else []
            self.figures.append(Figure(title, caption, query.sql, list(charts), table, detail))

    @property
    def text(self) -> str:
        """Its own words, and no user's."""
        figures = (
            f"{one.title} {one.caption} {' '.join(one.table[0] if one.table else ())}"
            for one in self.figures
        )
        labels = (
            m.label
            for one in self.figures
            for c in one.charts
            if isinstance(c, Ranges)
            for m in c.marks
        )
        cells = (cell for one in self.figures for row in one.table for cell in row)
        named = (name for name in (*labels, *cells) if name.startswith("`"))
        return " ".join([self.title, *self.findings, *figures, *named])


@dataclass
class Subject:
    """One game's part of the report."""

    workspace: Workspace
    game: str
    runs: dict[str, str]  # the run to show for each experiment
    extras: Extras
    pinned: str | None = None  # a run that was asked for by name
    players: Sequence[str] = ()  # who must be included

    def query(self, sql: str) -> Query:
        """The query is shown to the reader, so its values are literals, not parameters."""
        sql = inspect.cleandoc(sql)
        return Query(sql, self.workspace.rows(sql))

    def of(self, experiment: str) -> str | None:
        """SQL that picks out an experiment's run, if it has one."""
        return f"run_id = {literal(self.runs[experiment])}" if experiment in self.runs else None

    @property
    def own(self) -> str:
        return f"game = {literal(self.game)}"

    @functools.cached_property
    def described(self) -> Game:
        """In the version that was last used."""
        rows = self.workspace.rows(f"""
            SELECT spec FROM games WHERE {self.own} AND game_version = (
                SELECT arg_max(game_version, (game_version <> 'imported', finished_at)) FROM runs
                WHERE {self.own} AND status = 'finished')""")
        return (
            Game.model_validate_json(rows[0]["spec"]) if rows else Game(name=self.game, version="")
        )

    @property
    def traits(self) -> dict[str, str]:
        return {trait.name: trait.about for trait in self.described.traits}


def any_of(column: str, values: Iterable[str]) -> str:
    return f"{column} IN ({', '.join(map(literal, dict.fromkeys(values))) or 'NULL'})"
