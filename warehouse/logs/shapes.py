"""The shapes of log, each turned into the same three tables.

`menus` has each distinct kind, offer and choice, and `visits` each session. `choices` has one narrow
row for each decision, which points to those.
"""

from typing import NamedTuple

from warehouse.games.description import DEFAULT_KIND, MAX_OPTIONS
from warehouse.logs.cells import FILE_SHIFT, Cells
from warehouse.logs.mapping import DECLINED, OUTCOMES_ONLY, LogMapping
from warehouse.query.catalog import Database, literal

_SPLITS = ("|", ";", ",")
_NO_CHOICE = "no choice (--missing '' leaves such rows out)"


class _Menu(NamedTuple):
    """SQL over the columns in `inputs`."""

    inputs: list[str]
    offered: str
    chosen: str
    missing: str
    problem: str = "NULL"


def _unclear(name: str | None, column: str) -> str:
    return f"""CASE WHEN {column} IS NOT NULL AND yes({column}) IS NULL
        THEN {literal(name or "")} || ' ' || said({column}) || ' is neither yes nor no' END"""


def _is_missing(mapping: LogMapping, column: str) -> str:
    marks = ", ".join(literal(mark.strip()) for mark in mapping.missing)
    return f"coalesce({column}, '') IN ({marks})" if marks else "false"


def _listed(db: Database, cells: Cells, mapping: LogMapping) -> _Menu:
    offered, chosen = cells[mapping.offered], cells[mapping.chosen]
    tests = ", ".join(f"bool_or(contains({offered}, '{mark}'))" for mark in _SPLITS)
    (present,) = db.execute(f"SELECT {tests} FROM cells").fetchall()
    split = mapping.split or _SPLITS[present.index(True) if any(present) else 0]
    items = f"string_split({offered}, {literal(split)})"
    if not mapping.split:
        items = f"""coalesce(CASE WHEN {offered} LIKE '[%]' AND json_valid({offered})
                THEN from_json({offered}, '["VARCHAR"]')
            WHEN {offered} LIKE '[%]' AND NOT contains({offered}, ']{split}[')
                THEN try_cast({offered} AS VARCHAR[]) END, {items})"""
    bounded = f"list_transform(({items})[:{MAX_OPTIONS + 1}], lambda x: cell(x))"
    return _Menu([offered, chosen], bounded, chosen, _is_missing(mapping, chosen))


def _fixed(cells: Cells, mapping: LogMapping) -> _Menu:
    """A cell that is the same number as an option is that option, as `1.0` is `1`."""
    cell, offered = cells[mapping.chosen], f"[{', '.join(map(literal, mapping.options))}]"
    numbers = f"list_transform({offered}, lambda x: number(x))"
    chosen = f"""CASE WHEN NOT list_contains({offered}, {cell}) AND number({cell}) IS NOT NULL
        THEN coalesce({offered}[list_position({numbers}, number({cell}))], {cell}) ELSE {cell} END"""
    return _Menu([cell], offered, chosen, _is_missing(mapping, cell))


def _flagged(cells: Cells, mapping: LogMapping) -> _Menu:
    flags, chosen = {o: cells[name] for o, name in mapping.flag.items()}, cells[mapping.chosen]
    items = ", ".join(f"CASE WHEN yes({flag}) THEN {literal(o)} END" for o, flag in flags.items())
    unclear = ", ".join(_unclear(name, cells[name]) for name in mapping.flag.values())
    missing = _is_missing(mapping, chosen)
    return _Menu([*flags.values(), chosen], f"[{items}]", chosen, missing, f"coalesce({unclear})")


def _offered_once(cells: Cells, mapping: LogMapping) -> _Menu:
    picked, offer = cells[mapping.picked], literal(mapping.offer or "")
    chosen = f"CASE yes({picked}) WHEN true THEN {offer} WHEN false THEN '{DECLINED}' END"
    missing, unclear = _is_missing(mapping, picked), _unclear(mapping.picked, picked)
    return _Menu([picked], f"[{offer}, '{DECLINED}']", chosen, missing, unclear)


def _of_pick(column: str) -> str:
    """A result is the picked row's, or else the one value that the decision's rows have."""
    return f"coalesce(min({column}) FILTER (picked), if(min({column}) = max({column}), min({column}), NULL))"


def _gathered(db: Database, cells: Cells, mapping: LogMapping, shared: str) -> _Menu:
    """Gather the rows of each decision. `option_rows` keeps their attributes."""
    option, picked = cells[mapping.option], cells[mapping.picked]
    attributes = "".join(f", {cells.typed(name)[0]} AS a{i}" for i, name in enumerate(mapping.attr))
    db.execute(f"""
        CREATE TABLE option_rows AS
        SELECT *, min(place) OVER (
            PARTITION BY place >> {FILE_SHIFT}, player, name, regime, kind, key) AS first
        FROM (SELECT {shared}, {option} AS option, yes({picked}) AS picked,
                     {_is_missing(mapping, picked)} AS absent,
                     {_unclear(mapping.picked, picked)} AS unclear {attributes} FROM cells)""")
    varying = "".join(
        f"WHEN min(o.s{i}) <> max(o.s{i}) THEN {literal(f'{name} differs by option: use --attr')} "
        for i, name in enumerate(mapping.state)
    )
    db.execute(f"""
        CREATE TABLE offers AS
        SELECT first AS place, player, name, regime, kind, key, min(t) AS t,
               {"".join(f"min(s{i}) AS s{i}, " for i in range(len(mapping.state)))}
               {"".join(f"{_of_pick(f'r{i}')} AS r{i}, " for i in range(len(mapping.result)))}
               (sum(content) % (1::HUGEINT << 64))::UBIGINT AS content,
               list_sort(list(option))[:{MAX_OPTIONS + 1}] AS options,
               min(option) FILTER (picked) AS pick, bool_or(absent) AS absent,
               coalesce(min(o.problem), min(unclear), CASE
                   WHEN count(*) > count(option) THEN {literal(f"no {mapping.option}")}
                   WHEN count_if(picked) > 1 THEN 'two picks in one decision'
                   WHEN len(list_distinct(options)) < len(options)
                       THEN 'an option is listed twice in one decision'
                   WHEN pick IS NULL THEN 'no option is picked in this decision'
                   {varying} END) AS problem
        FROM option_rows AS o GROUP BY first, player, name, regime, kind, key""")
    return _Menu(["options", "pick", "absent"], "options", "pick", "absent")


def _offers(db: Database, cells: Cells, mapping: LogMapping) -> _Menu:
    """Define `offers`, with one row for each decision."""
    keyed = [mapping.kind, mapping.decision, *mapping.key] if mapping.decision else mapping.key
    key = f"short_digest(concat_ws(chr(31), {', '.join(cells[name] for name in keyed)}))"
    states = "".join(f", {cells.typed(name)[0]} AS s{i}" for i, name in enumerate(mapping.state))
    states += "".join(f", {cells.typed(name)[0]} AS r{i}" for i, name in enumerate(mapping.result))
    shared = f"""
        place, {cells[mapping.player]} AS player, {cells[mapping.session]} AS name,
        {cells[mapping.regime]} AS regime, {cells[mapping.kind]} AS kind, {cells.clock.sql} AS t,
        {key if keyed else "NULL::UBIGINT"} AS key, {cells.content()} AS content,
        {cells.problem()} AS problem {states}"""
    if mapping.shape == "long":
        return _gathered(db, cells, mapping, shared)
    if mapping.shape == "list":
        menu = _listed(db, cells, mapping)
    elif (
        mapping.shape == OUTCOMES_ONLY
    ):  # its rows are sifted as decisions would be, and none lands as one
        menu = _Menu([cells[mapping.measure]], "['played']", "'played'", "false")
    else:
        menus = {"fixed": _fixed, "flags": _flagged, "offer": _offered_once}
        menu = menus[mapping.shape or ""](cells, mapping)
    menu = menu._replace(inputs=list(dict.fromkeys(menu.inputs)))
    db.execute(f"CREATE VIEW offers AS SELECT {shared}, {', '.join(menu.inputs)} FROM cells")
    return menu


def _same(table: str, columns: list[str]) -> str:
    return " AND ".join(f"o.{name} IS NOT DISTINCT FROM {table}.{name}" for name in columns)


def shape(db: Database, cells: Cells, mapping: LogMapping, game: str) -> None:
    menu = _offers(db, cells, mapping)
    inputs = ["kind", *menu.inputs]
    db.execute(f"""
        CREATE TABLE menus AS
        SELECT *, row_number() OVER ()::INT AS menu,
               short_digest(to_json([called, chosen] || list_sort(offered))::VARCHAR) AS digest,
               coalesce(unclear, CASE
                   WHEN too_many THEN 'over the limit of {MAX_OPTIONS:,} options in a decision'
                   WHEN chosen IS NULL THEN {literal(_NO_CHOICE)}
                   WHEN NOT coalesce(list_contains(offered, chosen), false)
                   THEN said(chosen) || ' was chosen but not on offer: the offer was '
                       || said(coalesce(array_to_string(offered, '|'), ''))
               END) AS fault
        FROM (SELECT *, coalesce(kind, '{DEFAULT_KIND}') AS called, {menu.offered} AS items,
                     once_each(items) AS offered, len(items) > {MAX_OPTIONS} AS too_many,
                     {menu.chosen} AS chosen, {menu.problem} AS unclear, {menu.missing} AS missing
              FROM (SELECT DISTINCT {", ".join(inputs)} FROM offers));
        CREATE TABLE visits AS
        SELECT *, row_number() OVER ()::INT AS visit,
               name_digest([{literal(game)}, player, name, regime]) AS session_id
        FROM (SELECT DISTINCT player, name, regime FROM offers);
        CREATE TABLE choices AS
        SELECT place, visit, menu, t, key, xor(content, digest) AS content,
               {"".join(f"s{i}, " for i in range(len(mapping.state)))}
               {"".join(f"r{i}, " for i in range(len(mapping.result)))} problem
        FROM offers AS o
        JOIN menus ON {_same("menus", inputs)}
        JOIN visits ON {_same("visits", ["player", "name", "regime"])}""")
