"""The catalog: loading the views' SQL, and defining the views and macros in a DuckDB database.

A view's file starts with comment lines. They say what the view is, and then give `-- name: meaning` for each
column that `schema.COMMON_COLUMNS` does not explain. A line that starts with three spaces continues the one
before. A view whose name starts with an underscore is private: it only feeds other views, is left out of the
manual, and may change freely.
"""

import contextlib
import functools
import glob
import graphlib
import itertools
import json
import re
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import duckdb

from infra.errors import CannotWrite, PlaytellError
from infra.scratch import scratch_path
from warehouse.schema import COMMON_COLUMNS, SQL_TYPES, TABLES

_HERE = Path(__file__).parent
_CONTINUED_LINE = "\n--   "
_LISTS_THE_CATALOG = re.compile(
    r"\b(show|duckdb_\w+|information_schema|sqlite_\w+|pragma\w*|pg_\w+)\b"
)
_OUT_OF_SPACE = re.compile(
    r'"(?P<file>[^"]+)": (?P<cause>No space left on device|Dis[ck] quota exceeded)'
)
_defined: set[str] = set()  # the views that the shared database has
_defining = threading.Lock()

Database: TypeAlias = duckdb.DuckDBPyConnection


class PathExpression(str):
    """An SQL expression that gives a path, for use in place of a literal path."""


class View(NamedTuple):
    """A view's description, the meanings of its columns, and its query."""

    about: str
    columns: dict[str, str]
    sql: str


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(value: str) -> str:
    return "'" + value.replace("'", "''") + "'"


def literal_path(path: str | Path) -> str:
    """Escape a path, so that DuckDB does not take it for a pattern."""
    return glob.escape(str(path))


def parquet(paths: Iterable[Path]) -> str:
    """Give SQL for the rows of some Parquet files, with the union of their columns."""
    listed = ", ".join(literal(literal_path(path)) for path in paths)
    return f"read_parquet([{listed}], hive_partitioning = false, union_by_name = true)"


def first_row(db: Database, query: str) -> tuple[Any, ...] | None:
    rows = db.execute(f"{query} LIMIT 1").fetchall()
    return rows[0] if rows else None


def streamed(result: Database) -> Iterator[tuple[Any, ...]]:
    return itertools.chain.from_iterable(iter(lambda: result.fetchmany(2048), []))


@contextlib.contextmanager
def explained() -> Iterator[None]:
    """Turn DuckDB's errors into a `PlaytellError` with a short message."""
    try:
        yield
    except duckdb.Error as error:
        if full := _OUT_OF_SPACE.search(str(error)):
            raise CannotWrite(full["file"], full["cause"], "Free some space there.") from None
        # DuckDB ends its message with an echo of the query.
        lines = str(error).split("\n\nLINE ")[0].strip().splitlines()
        raise PlaytellError("\n".join(lines[:2])) from None
    except RuntimeError as error:
        if "interrupted" in str(error):  # how DuckDB reports Ctrl-C
            raise KeyboardInterrupt from None
        raise


def _words(sql: str) -> set[str]:
    return set(re.findall(r"\w+", sql.lower()))


def _parse(source: str) -> View:
    header, _, sql = source.partition("\n\n")
    about, columns = [], {}
    for line in header.replace(_CONTINUED_LINE, " ").splitlines():
        if column := re.fullmatch(r"-- (?P<name>[a-z0-9_]+): (?P<meaning>.+)", line):
            columns[column["name"]] = column["meaning"]
        else:
            about.append(line.removeprefix("-- "))
    return View(" ".join(about), columns, sql.strip())


@functools.cache
def views() -> dict[str, View]:
    paths = sorted((_HERE.parent / "views").rglob("*.sql"))
    return {path.stem: _parse(path.read_text("utf-8")) for path in paths}


@functools.cache
def macros() -> str:
    return "".join(
        (_HERE / name).read_text("utf-8") for name in ("distributions.sql", "macros.sql")
    )


@functools.cache
def _macro_statements() -> dict[str, str]:
    """By name, each after the macros that it calls."""
    statements = re.split(r"^(?=CREATE MACRO )", macros(), flags=re.MULTILINE)[1:]
    return {one.removeprefix("CREATE MACRO ").partition("(")[0]: one for one in statements}


def _macros_called_by(sql: str) -> str:
    """The statements that define the macros which `sql` names, and those which they call."""
    words, needed = _words(sql), list[str]()
    for name, statement in reversed(_macro_statements().items()):
        if name in words:
            words |= _words(statement)
            needed.insert(0, statement)
    return "".join(needed)


def relations_read(sql: str) -> set[str]:
    """Find the tables and views that a SELECT names, with DuckDB's parser."""
    with _shared().cursor() as db:
        ((tree,),) = db.execute("SELECT json_serialize_sql(?)", [sql]).fetchall()
    names: set[str] = set()

    def note(node: dict[str, Any]) -> None:
        if node.get("type") == "BASE_TABLE":
            names.add(node["table_name"].lower())

    json.loads(tree, object_hook=note)
    return names


@functools.cache
def _inputs(name: str) -> set[str]:
    """Find the views and shared tables that a view reads. A table reads none."""
    if name not in views():
        return set()
    return (relations_read(views()[name].sql) & {*views(), *TABLES}) - {name}


def _in_order(wanted: Iterable[str]) -> list[str]:
    """List the wanted relations and all that they read, each after its inputs."""
    graph: dict[str, set[str]] = {}
    pending = sorted(wanted)
    while pending:
        name = pending.pop()
        if name not in graph:
            graph[name] = _inputs(name)
            pending.extend(graph[name])
    return list(graphlib.TopologicalSorter(graph).static_order())


def in_memory() -> Database:
    """Open a database that downloads no extension, and spills nothing into the user's folder."""
    return duckdb.connect(
        config={"autoinstall_known_extensions": False, "temp_directory": str(scratch_path())}
    )


@functools.cache
def _shared() -> Database:
    """Open the process's shared database. Starting one and defining the macros take longer than most queries."""
    db = in_memory()
    db.execute(f"SET enable_external_file_cache = false; {macros()}")
    return db


def _table_query(name: str, paths: Sequence[str]) -> str:
    if not paths:  # the workspace is older than the table, and no writer has declared it yet
        nulls = (f"NULL::{SQL_TYPES[c.kind]} AS {quoted(c.name)}" for c in TABLES[name].columns)
        return f"SELECT {', '.join(nulls)} WHERE false"
    listed = ",".join(path if isinstance(path, PathExpression) else literal(path) for path in paths)
    return _read_parquet(name, f"[{listed}]")


def _read_parquet(name: str, paths: str) -> str:
    # A game's own table may gain columns from batch to batch. Shared tables are fixed.
    return f"FROM read_parquet({paths}, hive_partitioning = false, union_by_name = {name not in TABLES})"


def _comments(db: Database, name: str, path: str) -> tuple[str, dict[str, str]]:
    if name in views():
        return views()[name].about, views()[name].columns
    if name in TABLES:
        return TABLES[name].about, {c.name: c.about for c in TABLES[name].columns}
    stored = db.execute(
        "SELECT decode(value) FROM parquet_kv_metadata(?) WHERE key = 'playtell.comments'", [path]
    ).fetchone()
    comments = json.loads(stored[0] if stored else "{}")
    return comments.get("about", ""), comments.get("columns", {})


def _comment(db: Database, files: Mapping[str, Sequence[str]], only: bool = False) -> None:
    listed = """SELECT table_name, list(column_name) FROM duckdb_columns()
                WHERE NOT internal AND (? OR table_name IN ?) GROUP BY 1"""
    statements = []
    for name, columns in db.execute(listed, [not only, list(files)]).fetchall():
        about, meanings = _comments(db, name, files[name][0] if name in files else "")
        statements.append(f"COMMENT ON VIEW {quoted(name)} IS {literal(about)}")
        for column in columns:
            if meaning := meanings.get(column) or COMMON_COLUMNS.get(column):
                target = f"{quoted(name)}.{quoted(column)}"
                statements.append(f"COMMENT ON COLUMN {target} IS {literal(meaning)}")
    db.execute(";".join(statements))


def _define_views(
    db: Database, files: Mapping[str, Sequence[str]], only_for: str | None, kind: str
) -> None:
    """Define the views. Binding one takes time, so `only_for` limits them to those that one query can reach."""
    names = {*files, *TABLES, *views()}
    everything = only_for is None or bool(_LISTS_THE_CATALOG.search(only_for.lower()))
    for name in _in_order(names if everything else names & _words(only_for or "")):
        query = views()[name].sql if name in views() else _table_query(name, files.get(name, ()))
        db.execute(f"CREATE {kind} {quoted(name)} AS {query}")
    if everything:
        _comment(db, files)


def define(db: Database, files: Mapping[str, Sequence[str]], only_for: str | None = None) -> None:
    """Define the macros, a view of each table's files, and the views over those.

    All the macros take longer to define than most queries take to run, so `only_for` limits them too.
    """
    if only_for is None or _LISTS_THE_CATALOG.search(only_for.lower()):
        db.execute(macros())
    else:
        reached = (
            views()[name].sql
            for name in _in_order(views().keys() & _words(only_for))
            if name in views()
        )
        if statements := _macros_called_by(" ".join([only_for, *reached])):
            db.execute(statements)
    _define_views(db, files, only_for, "VIEW")


def add_tables(db: Database, files: Mapping[str, Sequence[str]]) -> None:
    """Define games' own tables in a database that has everything else."""
    for name, paths in files.items():
        db.execute(f"CREATE VIEW {quoted(name)} AS {_table_query(name, paths)}")
    if files:
        _comment(db, files, only=True)


def borrowed(files: Mapping[str, Sequence[str]], only_for: str) -> Database:
    """Connect to the process's shared database, in such a way that the views show these files.

    Defining a view takes as long as planning a query of it. So each is defined once, over variables that every
    connection sets for itself.
    """
    if _LISTS_THE_CATALOG.search(only_for.lower()):  # it must not see what others have defined
        db = in_memory()
        define(db, files, only_for)
        return db
    with _defining:
        db = _shared().cursor()
    needed = _in_order({*files, *TABLES, *views()} & _words(only_for))
    tables = [name for name in needed if name not in views()]
    if not all(map(files.get, tables)):
        _define_views(db, files, only_for, "TEMP VIEW")
        return db
    for name in tables:
        db.execute(
            f"SET VARIABLE {quoted(name)} = string_split(?, chr(0))", ["\0".join(files[name])]
        )
    for name in needed:
        table = _read_parquet(name, f"getvariable({literal(name)})")
        query = views()[name].sql if name in views() else table
        if name in tables and name not in TABLES:  # its columns depend on the workspace
            db.execute(f"CREATE TEMP VIEW {quoted(name)} AS {query}")
        elif name not in _defined:
            with _defining:
                db.execute(f"CREATE VIEW IF NOT EXISTS {quoted(name)} AS {query}")
                _defined.add(name)
    return db
