"""What a page is made of: chapters, which hold sections, which hold findings and figures."""

import enum
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from warehouse.report.page.charts import Chart, Ranges
from warehouse.report.rows import Row, Rows
from warehouse.report.wording.numbers import fill
from warehouse.report.wording.terms import Definition

_MOST_CARDS = 6  # two rows of three fill a laptop's first screen
MOST_CARD_ROWS = 5  # in a card's chart. With more traits than that, it shows the worst.


class Query(NamedTuple):
    """A figure's SQL, the rows that it gave, and the runs that they come from."""

    sql: str
    rows: Rows
    run_ids: Sequence[str]

    def labelled(self, **columns: Callable[[Row], Any]) -> "Query":
        """The same query, with further columns for display that are made from each row."""
        rows = [row | {name: make(row) for name, make in columns.items()} for row in self.rows]
        return self._replace(rows=rows)


@dataclass
class Figure:
    """Some charts, a table, or both, all made from one query."""

    title: str
    caption: str
    query: Query
    charts: Sequence[Chart]
    headings: Sequence[str]
    cells: Sequence[Sequence[str]]
    is_detail: bool  # it is folded away until it is opened or printed
    number: int = 0
    definitions: Sequence[Definition] = ()  # of the terms that first appear in it

    @property
    def text(self) -> str:
        cells = (cell for row in self.cells for cell in row)
        charts = (chart.text for chart in self.charts)
        return "\n".join([self.title, self.caption, *charts, *self.headings, *cells])


class Topic(enum.IntEnum):
    """What an answer is about. The first screen shows answers in this order."""

    HUMAN_STUDY = enum.auto()
    SANDBAGGING = enum.auto()
    MODELS = enum.auto()
    EXPERIMENT = enum.auto()
    RELATION = enum.auto()
    CONDITION = enum.auto()
    LEVELS = enum.auto()
    SKILL = enum.auto()
    FITTED_MODEL = enum.auto()
    DISCOVERY = enum.auto()
    MODEL_COMPARISON = enum.auto()
    MODEL_FIT = enum.auto()
    PARAMETER_RECOVERY = enum.auto()
    CHANGE = enum.auto()
    STANDOUT = enum.auto()
    RELIABILITY = enum.auto()
    ADAPTATION = enum.auto()
    ADMISSION = enum.auto()
    READERS = enum.auto()
    PREDICTION = enum.auto()
    HIDING = enum.auto()
    COVERAGE = enum.auto()
    PROBING = enum.auto()
    GRIDWORLD = enum.auto()


class Answer(NamedTuple):
    """A section's main result, for the first screen and for the summary that `study` prints."""

    topic: Topic
    question: str
    figure: str  # shown large, as the start of the sentence
    words: str  # the rest of that sentence
    chart: Ranges | None = None
    but: str = ""  # the bad news

    @property
    def in_sentences(self) -> str:
        return " ".join(filter(None, [self.question, self.figure, self.words, self.but]))

    @property
    def text(self) -> str:
        return f"{self.in_sentences}\n{self.chart.text if self.chart else ''}"


@dataclass
class Section:
    """One question, with the sentences that answer it and the figures that they rest on."""

    title: str
    findings: list[str] = field(default_factory=list)  # the first is its conclusion
    figures: list[Figure] = field(default_factory=list)
    answers: list[Answer] = field(default_factory=list)
    methods: str = ""  # a paragraph that a paper could use
    panels: Mapping[str, Any] | None = None  # what `players.js` shows
    definitions: Sequence[Definition] = ()  # of the terms that first appear in its findings

    def add_figure(
        self,
        title: str,
        caption: str,
        query: Query,
        *,
        charts: Iterable[Chart] = (),
        columns: Mapping[str, str] | None = None,
        is_detail: bool = False,
    ) -> None:
        """Add a figure, unless its query has no rows. `columns` maps headings to templates."""
        if not query.rows:
            return
        cells = []
        if columns:
            cells = [[fill(template, row) for template in columns.values()] for row in query.rows]
        headings = list(columns or ())
        self.figures.append(Figure(title, caption, query, list(charts), headings, cells, is_detail))

    @property
    def main_figures(self) -> list[Figure]:
        return [figure for figure in self.figures if not figure.is_detail]

    @property
    def details(self) -> list[Figure]:
        return [figure for figure in self.figures if figure.is_detail]


class Card(NamedTuple):
    """An answer on the first screen, which links to its section."""

    answer: Answer
    section_number: int


@dataclass
class Chapter:
    """The report on one game, or on the audits of several."""

    title: str
    introduction: str
    traits: Mapping[str, str]  # what each means
    sections: list[Section]
    game: str = ""
    definitions: Sequence[Definition] = ()  # of the terms on its first screen

    @property
    def cards(self) -> list[Card]:
        cards = [
            Card(answer, number)
            for number, section in enumerate(self.sections, start=1)
            for answer in section.answers
        ]
        return sorted(cards, key=lambda card: card.answer.topic)[:_MOST_CARDS]
