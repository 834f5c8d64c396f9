"""SQL that parses text cells as numbers and times. The format is chosen after looking at the whole column."""

from collections.abc import Mapping
from typing import NamedTuple

from infra.errors import PlaytellError
from warehouse.query.catalog import Database, literal

# Numbers with a decimal point and with a decimal comma, each with optional marks between thousands.
_POINT = r"[+-]?((0|[1-9]\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?|\.\d+)([eE][+-]?\d+)?"
_COMMA = r"[+-]?((0|[1-9]\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?|,\d+)([eE][+-]?\d+)?"
# The formats of a time of day that may follow a date.
_TIMES = (
    "",
    *(f"{gap}%H:%M{rest}" for gap in (" ", "T") for rest in ("", ":%S", ":%S.%f")),
    *(f" %I:%M{seconds}{gap}%p" for seconds in ("", ":%S") for gap in (" ", "")),
    " %H:%M:%S GMT",
    "_%Hh%M.%S.%f",  # PsychoPy's
)
# The years 2000 to 2039, in a spreadsheet's days.
_FIRST_SERIAL_DATE, _LAST_SERIAL_DATE = 36526, 51136
_SERIAL_UNIX_EPOCH = 25569  # the first day of 1970, in the same days
_DAY_S = 86400
LEAST_UNIX_TIME = 1e8  # in 1973. A smaller number may be a duration.
# Unix times come in nanoseconds, microseconds, milliseconds or seconds.
_UNITS_A_SECOND = (1e9, 1e6, 1e3, 1.0)
_SAMPLED_ROWS = 9999  # enough to tell which form a column of times has
# The formats of a date whose month is a word.
_NAMED = ("%d %b %y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%a %d %b %Y")
_NEARLY_ALL = 0.9  # of a column's cells. If so many are numbers, the others are slips.


class _NumberFormat(NamedTuple):
    """How the values of one column are written."""

    point: bool  # nearly all values are numbers, and the decimal point reads as many as the comma
    comma: bool  # the same for the decimal comma
    strays: bool  # some values are not such numbers
    truths: bool  # every value is a yes or a no
    plain: bool  # SQL's own cast reads them all
    example: str | None  # a number with a point or a comma


def _number_format(db: Database, column: str) -> _NumberFormat:
    (found,) = db.execute(rf"""
        WITH spellings AS (
            SELECT *, regexp_full_match(bare(v), '{_POINT}') AS point, regexp_full_match(bare(v), '{_COMMA}') AS comma
            FROM (SELECT {column} AS v, count(*) AS n FROM cells GROUP BY v) WHERE known(v) IS NOT NULL
        ), counts AS (
            SELECT coalesce(sum(n), 0) AS cells, coalesce(sum(n) FILTER (point), 0) AS points,
                   coalesce(sum(n) FILTER (comma), 0) AS commas, greatest(points, commas) AS numbers,
                   count(*) FILTER (regexp_full_match(v, '0\d+')) AS codes,
                   numbers >= {_NEARLY_ALL} * cells AND codes = 0 AS is_numeric,
                   coalesce(bool_and(lower(v) IN ('true', 'false', 'yes', 'no', '0', '1')), false) AS truths,
                   bool_and(try_cast(v AS DOUBLE) IS NOT NULL) AS plain,
                   min(v) FILTER (point AND comma AND (contains(v, '.') OR contains(v, ','))) AS example
            FROM spellings
        )
        SELECT is_numeric AND points = numbers, is_numeric AND commas = numbers, numbers < cells,
               truths, plain, example FROM counts""").fetchall()
    return _NumberFormat(*found)


class NumberParser:
    """Finds which columns hold numbers. The decimal mark is the same throughout, so one column can settle another."""

    def __init__(
        self, db: Database, columns: Mapping[str, str], mark: str | None, semicolons: bool
    ) -> None:
        self._columns, self._semicolons = columns, semicolons
        self._formats = {name: _number_format(db, column) for name, column in columns.items()}
        marks = {"." if p.point else "," for p in self._formats.values() if p.point != p.comma}
        self._mark = mark or (marks.pop() if len(marks) == 1 else None)

    def has_strays(self, name: str) -> bool:
        """Tell whether a column has cells that `sql` cannot parse."""
        return self._formats[name].strays and not self._formats[name].truths

    def sql(self, name: str) -> str | None:
        """Give SQL for the column as a DOUBLE, or None if it is text. Codes such as `007` are text."""
        found, column = self._formats[name], self._columns[name]
        if found.truths and not found.plain:
            return f"yes({column})::DOUBLE"
        if not (found.point or found.comma):
            return None
        mark = "." if found.point else ","
        if found.point and found.comma and found.example:
            if not self._mark and ("," in found.example or self._semicolons):
                raise PlaytellError(
                    f"In the column {name!r}, {found.example!r} could have decimals or thousands. "
                    "Give the decimal mark: --decimal . or --decimal ,"
                )
            mark = self._mark or "."
        if found.strays:
            pattern = _POINT if mark == "." else _COMMA
            column = f"if(regexp_full_match(bare({column}), '{pattern}'), {column}, NULL)"
        if mark == ",":
            column = f"replace(replace(bare({column}), '.', ''), ',', '.')"
        elif not found.plain:
            column = f"replace(bare({column}), ',', '')"
        return f"finite(try_cast({column} AS DOUBLE))"


class TimeColumn(NamedTuple):
    """The SQL that parses a log's times."""

    sql: str  # gives seconds
    dated: bool  # whether they count from 1970, not from the session's start


def _spelled(text: str, *dates: str) -> str:
    formats = ", ".join(literal(date + time) for time in _TIMES for date in dates)
    return f"epoch(try_strptime({text}, [{formats}]))"


def _numbered(db: Database, name: str, number: str, form: str | None) -> TimeColumn:
    """Parse times that are numbers. Large ones are Unix times, in whichever unit puts them after 1973."""
    if form == "seconds":
        return TimeColumn(number, dated=False)
    if form:
        return TimeColumn(f"({number} - {_SERIAL_UNIX_EPOCH}) * {_DAY_S}", dated=True)
    sample = f"SELECT median(v), min(v), max(v) FROM (SELECT {number} AS v FROM cells LIMIT {_SAMPLED_ROWS})"
    ((typical, least, most),) = db.execute(sample).fetchall()
    if typical and _FIRST_SERIAL_DATE < least <= most < _LAST_SERIAL_DATE:
        raise PlaytellError(
            f"In the column {name!r}, {typical:g} could be seconds or a spreadsheet's date. "
            "Give --time-format seconds or --time-format spreadsheet."
        )
    for unit in _UNITS_A_SECOND:
        if (typical or 0) >= LEAST_UNIX_TIME * unit:
            return TimeColumn(f"{number} / {unit}", dated=True)
    return TimeColumn(number, dated=False)


def _day_and_month(db: Database, name: str, column: str) -> str:
    """Parse dates such as 3/4/2026, with the day or the month first, whichever reads more of them."""
    text = rf"regexp_replace({column}, '^(\d+)[./-](\d+)[./-](\d+),?', '\1/\2/\3')"
    day_first, month_first = (_spelled(text, f"{o}/%y", f"{o}/%Y") for o in ("%d/%m", "%m/%d"))
    ((days, months, example),) = db.execute(f"""
        SELECT count(d), count(m), min(v) FILTER (d <> m)
        FROM (SELECT {column} AS v, {day_first} AS d, {month_first} AS m
              FROM (SELECT DISTINCT {column} FROM cells))""").fetchall()
    if days == months and example:
        raise PlaytellError(
            f"In the column {name!r}, {example!r} could have the day or the month first. "
            "Give --time-format, as in '%d/%m/%Y %H:%M'."
        )
    return day_first if days >= months else month_first


def clock(db: Database, name: str, column: str, mark: str | None, form: str | None) -> TimeColumn:
    """Work out how to parse a column of times. Times without a zone are taken as UTC."""
    if form not in (None, "seconds", "spreadsheet"):
        return TimeColumn(f"epoch(try_strptime({column}, {literal(str(form))}))", dated=True)
    ((numeric, year_first, in_figures, of_day),) = db.execute(rf"""
        SELECT avg((try_cast(replace(v, ',', '.') AS DOUBLE) IS NOT NULL)::INT) > 0.5,
               avg(regexp_matches(v, '^\d{{4}}[./-]')::INT) > 0.5,
               avg(regexp_matches(v, '^\d+[./-]\d+[./-]')::INT) > 0.5,
               avg(regexp_matches(v, '^\d+:\d\d:\d\d')::INT) > 0.5
        FROM (SELECT {column} AS v FROM cells WHERE known(v) IS NOT NULL LIMIT {_SAMPLED_ROWS})""").fetchall()
    if numeric or form:
        plain = f"finite(try_cast({column} AS DOUBLE))"
        if mark or db.execute(f"FROM cells WHERE contains({column}, ',') LIMIT 1").fetchall():
            return _numbered(
                db, name, NumberParser(db, {name: column}, mark, False).sql(name) or plain, form
            )
        return _numbered(db, name, plain, form)
    if of_day:
        return TimeColumn(f"epoch(try_cast({column} AS INTERVAL))", dated=False)
    if year_first:
        tidied = rf"regexp_replace({column}, '^(\d+)[./](\d+)[./]', '\1-\2-')"
        iso, other = f"epoch(try_cast({column} AS TIMESTAMPTZ))", _spelled(tidied, "%Y-%m-%d")
        return TimeColumn(f"coalesce({iso}, {other})", dated=True)
    if in_figures:
        return TimeColumn(_day_and_month(db, name, column), dated=True)
    return TimeColumn(
        _spelled(rf"regexp_replace({column}, '(, *|-)(\w)', ' \2', 'g')", *_NAMED), True
    )
