"""`--query`: a user's SELECT over the files, whose result is then the log."""

import contextlib
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

import duckdb
import pyarrow as pa

from infra.errors import PlaytellError
from warehouse.logs.files.loading import as_text, check_columns
from warehouse.logs.files.raw_log import FILE_SHIFT, LogSource, RawLog
from warehouse.names import plain_name
from warehouse.query.catalog import Database, explained, first_row, literal, quoted

_ORIGIN, _RESULT = "_origin", "The result of --query"
_SOURCE_BITS = 22  # the low bits of a result's place, which hold the number of its source
_MAX_STRUCTURE = 50_000  # characters. A larger one has data for keys, and stays JSON.
# The words in DuckDB's parse tree for operations that merge equal rows.
_MERGES_ROWS = ("DISTINCT_MODIFIER", "SET_OPERATION_NODE", "NATURAL", "PIVOT")


class QueriedLog(RawLog):
    """The result of --query, as a log.

    Here a row's place holds its position in the result and then its source's number. Its place in that source
    is in the column `origin`.
    """

    source_of = f"(place & {(1 << _SOURCE_BITS) - 1})"
    row_bits = RawLog.row_bits << _SOURCE_BITS

    def __init__(self, files: RawLog) -> None:
        super().__init__(files.scratch)
        self._files, self.sources = files, files.sources
        self.notes, self.has_semicolons = files.notes, files.has_semicolons
        self.exact_below, self.unreadable = files.exact_below, files.unreadable
        self.is_traced = True

    def located(self, db: Database, places: Sequence[int]) -> Iterator[tuple[LogSource, int]]:
        if not self.is_traced:
            return ((LogSource(_RESULT), 1 + (place >> _SOURCE_BITS)) for place in places)
        found = f"SELECT place, origin FROM {self.rows} WHERE place IN (SELECT unnest(?::BIGINT[]))"
        origins = dict(db.execute(found, [list(places)]).fetchall())
        ordered = sorted(set(origins.values()))
        lines = dict(zip(ordered, self._files.located(db, ordered), strict=True))
        return (lines[origins[place]] for place in places)


def _typed(db: Database, files: RawLog, name: str) -> str:
    """Give SQL for a column as the user's query sees it: as text, or with its types if the files had them."""
    cell = files[name]
    if name in files.constants or "typed" not in files.kinds:
        return f"nullif(trim({cell}), '')"
    ((structure,),) = db.execute(
        f"SELECT json_group_structure({cell}::JSON) FROM {files.rows}"
    ).fetchall()
    if structure is None or len(structure) > _MAX_STRUCTURE:
        return f"{cell}::JSON"
    structure = structure.replace('"NULL"', '"VARCHAR"').replace('"UBIGINT"', '"HUGEINT"')
    try:
        db.execute(f"SELECT from_json('null', {literal(structure)})")
    except duckdb.Error:  # as when two keys differ only by case
        return f"{cell}::JSON"
    return f"from_json({cell}, {literal(structure)})"


def _define_log(db: Database, files: RawLog, sql: str) -> None:
    """Define the table `log`, which the user's query reads."""
    words = {plain_name(word) for word in re.findall(r'\w+|(?<=")[^"]+', sql)}
    if unreadable := files.unreadable.keys() & words:
        raise PlaytellError(files.unreadable[min(unreadable)])
    if len(files.kinds) > 1:
        raise PlaytellError(
            "--query needs files of one sort: all text tables, or all JSON and Parquet."
        )
    flawed = f"SELECT place, flaw FROM {files.rows} WHERE flaw IS NOT NULL ORDER BY 1"
    if found := first_row(db, flawed):
        place, flaw = found
        raise PlaytellError(
            f"{files.where(db, place)}: {flaw}. With --query, such a row must be mended."
        )
    labels = [source.label for source in files.sources]
    db.register("_sources", pa.table({"number": list(range(len(labels))), "label": labels}))
    columns = "".join(
        f"{_typed(db, files, name)} AS {quoted(spelled)}, "
        for name, spelled in files.spelled.items()
    )
    db.execute(f"""
        CREATE TABLE log AS SELECT {columns} s.label AS _file, 1 + (f.place & {(1 << FILE_SHIFT) - 1}) AS _row
        FROM {files.rows} AS f JOIN _sources AS s ON s.number = f.place >> {FILE_SHIFT} ORDER BY f.place""")


def _parsed(db: Database, sql: str) -> dict[str, Any]:
    ((serialized,),) = db.execute("SELECT json_serialize_sql(?)", [sql]).fetchall()
    tree = json.loads(serialized)
    if tree["error"] or len(tree["statements"]) != 1:
        raise PlaytellError(f"it must be one SELECT. {tree.get('error_message', '')}".strip())
    return tree


def _add_origin(db: Database, node: dict[str, Any], carriers: set[str]) -> bool:
    """Change a parsed SELECT so that it also gives the file and row of its first table. Returns whether it could."""
    if node["type"] != "SELECT_NODE":
        return False
    for cte in node["cte_map"]["map"]:
        if _add_origin(db, cte["value"]["query_node"], carriers):
            carriers = carriers | {cte["key"].lower()}
    table = node["from_table"]
    while table["type"] == "JOIN":
        table = table["left"]
    name = table.get("table_name", "").lower()
    of = f"{quoted(table['alias'] or name)}." if table["alias"] or name else ""
    if name in carriers or (
        table["type"] == "SUBQUERY" and _add_origin(db, table["subquery"]["node"], carriers)
    ):
        origin = f"{of}{_ORIGIN}"
    elif name == "log":
        origin = f"struct_pack(file := {of}_file, nth := {of}_row)"
    else:
        return False
    if node["group_expressions"] or node["aggregate_handling"] != "STANDARD_HANDLING":
        origin = f"min({origin})"
        if any(item["class"] == "STAR" for item in node["select_list"]):
            return False
    (added,) = _parsed(db, f"SELECT {origin} AS {_ORIGIN}")["statements"]
    node["select_list"] += added["node"]["select_list"]
    return True


def _define_result(db: Database, sql: str) -> bool:
    """Run the query into the table `_result`. Returns whether the query sets its own order."""
    tree = _parsed(db, sql)
    node = tree["statements"][0]["node"]
    db.execute(f"CREATE VIEW _asked AS {sql}")
    # A further column would keep apart the rows that these should merge.
    merges_rows = any(f'"{word}"' in json.dumps(tree) for word in _MERGES_ROWS)
    if not merges_rows and _add_origin(db, node, set()):
        with contextlib.suppress(duckdb.Error):  # the query then stands as it was given
            ((traced,),) = db.execute(
                "SELECT json_deserialize_sql(?)", [json.dumps(tree)]
            ).fetchall()
            db.execute(f"CREATE OR REPLACE VIEW _asked AS {traced}")
    db.execute("CREATE TABLE _result AS FROM _asked")
    return any(modifier["type"] == "ORDER_MODIFIER" for modifier in node["modifiers"])


def queried(db: Database, files: RawLog, sql: str, wanted: Sequence[str]) -> RawLog:
    """Run a user's query over the files. The result is in the files' order, unless the query has an ORDER BY."""
    _define_log(db, files, sql)
    try:
        with explained():
            is_ordered = _define_result(db, sql)
    except PlaytellError as error:
        raise PlaytellError(f"Cannot use --query: {error}") from None
    kinds = {name: kind for name, kind, *_ in db.execute("DESCRIBE _result").fetchall()}
    log = QueriedLog(files)
    file, row = f"r.{_ORIGIN}.file", f"r.{_ORIGIN}.nth"
    if {"_file", "_row"} <= kinds.keys():
        file, row = "r._file", "r._row"
    elif _ORIGIN not in kinds:
        file, row = "NULL", "1"
        log.is_traced = False
        log.notes.append(
            "Have --query select _file and _row, to keep the files' order and to find bad rows."
        )
    ((read, given, sources),) = db.execute(f"""
        SELECT (SELECT count(*) FROM log), count(*), count(DISTINCT ({file}, {row})) FROM _result AS r
    """).fetchall()
    log.notes.append(f"Rows that went into --query: {read:,}. Rows that came out: {given:,}.")
    if log.is_traced and sources < read:
        log.notes[-1] += f" Rows that went in and gave none: {read - sources:,}."
    kinds = {name: kind for name, kind in kinds.items() if not name.startswith(_ORIGIN)}
    check_columns(_RESULT, kinds, wanted)
    columns = log.columns_for(_RESULT, list(kinds))
    # A nested value takes its shape from all the rows, so its text changes as the log grows.
    nested = (name for name, kind in kinds.items() if re.search("STRUCT|MAP|JSON", kind))
    log.aside |= {"_file", "_row", *map(plain_name, nested)}
    cells = (
        f"json_extract_string(r.{quoted(name)}, '$')"
        if kind == "JSON"
        else as_text(f"r.{quoted(name)}", kind)
        for name, kind in kinds.items()
    )
    origin = f"(coalesce(s.number, 0) << {FILE_SHIFT}) + coalesce({row}, 1)::BIGINT - 1"
    order = "r.rowid" if is_ordered else f"{origin}, r.rowid"
    log.copy(
        db,
        f"(row_number() OVER (ORDER BY {order}) - 1) * {(1 << _SOURCE_BITS) - 1} + coalesce(s.number, 0)",
        [*zip(columns, cells, strict=True), ("origin", origin)],
        f"_result AS r LEFT JOIN _sources AS s ON s.label = {file} ORDER BY {order}",
    )
    log.finish()
    return log
