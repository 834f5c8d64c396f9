"""The shapes of log, each turned into the same tables: `visits`, `menus` and `choices`.

A `wide` log has a row for each decision, a `long` one has a row for each option, and an `offer` log says
whether one offer was taken. A log of `attempts` is filtered and sorted as if each row chose its level, and its menus
also hold the topic and the counts. In the tables, the columns of state, results and attributes are numbered as
`s0`, `r0` and `a0`, in the mapping's order.
"""

from collections.abc import Iterable
from typing import NamedTuple

from warehouse.games.description import DEFAULT_KIND, MAX_OPTIONS
from warehouse.logs.mapping import ATTEMPTS, DECLINED, OPTION, OUTCOMES_ONLY, LogMapping
from warehouse.logs.parsing.cells import MappedCells
from warehouse.query.catalog import Database, literal

_SPLITS = ("|", ";", ",")  # what may separate the options in a cell, in order of preference
_NO_CHOICE = "no choice (--missing '' leaves such rows out)"
_MOST_ATTEMPTS = 1_000_000  # in one row


class _Menu(NamedTuple):
    """The SQL that gives a decision's offer and choice, in one shape of log."""

    inputs: dict[str, str]  # the columns of `offers` that the others read, with the SQL for each
    offered: str
    chosen: str
    missing: str  # whether the choice is one that --missing leaves out
    problem: str = "NULL"  # what is wrong with the row
    further: str = ""  # any further columns of `menus`, after a comma


def _texts(texts: Iterable[str]) -> str:
    return f"[{', '.join(map(literal, texts))}]::VARCHAR[]"


def _unclear(name: str | None, column: str) -> str:
    """Give SQL for the error in a cell that should be a yes or a no."""
    return f"""CASE WHEN {column} IS NOT NULL AND yes({column}) IS NULL
        THEN {literal(name or "")} || ' ' || said({column}) || ' is neither yes nor no' END"""


def _position(among: str, cell: str) -> str:
    """Give SQL for a cell's position in a list.

    A cell matches an item that is the same number, as `1.0` matches `1`.
    """
    by_number = f"list_position(list_transform({among}, lambda one: number(one)), number({cell}))"
    return f"coalesce(list_position({among}, {cell}), CASE WHEN number({cell}) IS NOT NULL THEN {by_number} END)"


def _is_missing(mapping: LogMapping, column: str) -> str:
    marks, cell = _texts(mark.strip() for mark in mapping.missing), f"coalesce({column}, '')"
    return f"{_position(marks, cell)} IS NOT NULL" if mapping.missing else "false"


def _define_names(db: Database, mapping: LogMapping) -> None:
    """Define the macro `named`, which gives an option's name from a cell that holds its name or its code."""
    name = f"({_texts(mapping.code.values())})[{_position(_texts(mapping.code), 'x')}]"
    db.execute(f"CREATE MACRO named(x) AS tidy({f'coalesce({name}, x)' if mapping.code else 'x'})")


def _listed(db: Database, cells: MappedCells, mapping: LogMapping) -> str:
    """Give SQL for the options in a cell that lists them, as a JSON array or between separators."""
    tests = ", ".join(f"bool_or(contains({cells[mapping.offered]}, '{mark}'))" for mark in _SPLITS)
    (present,) = db.execute(f"SELECT {tests} FROM cells").fetchall()
    found = [mark for mark, is_present in zip(_SPLITS, present, strict=True) if is_present]
    split = mapping.split or (found or _SPLITS)[0]
    items = f"string_split(listed, {literal(split)})"
    if not mapping.split:
        items = f"""coalesce(CASE WHEN listed LIKE '[%]' AND json_valid(listed) THEN from_json(listed, '["VARCHAR"]')
            WHEN listed LIKE '[%]' AND NOT contains(listed, ']{split}[') THEN try_cast(listed AS VARCHAR[]) END,
            {items})"""
    return f"list_transform(({items})[:{MAX_OPTIONS + 1}], lambda x: cell(x))"


def _flagged(cells: MappedCells) -> tuple[str, str]:
    """Give SQL for the options whose flags are up, and for the error in the first flag that cannot be read."""
    flags = "list_transform(string_split(flags, chr(31)), lambda x: cell(x))"
    up = f"list_transform({flags}, lambda x, i: CASE WHEN on_offer(x) THEN ({_texts(cells.flags)})[i] END)"
    unclear = f"""list_any_value(list_transform({flags}, lambda x, i: CASE WHEN on_offer(x) IS NULL
        THEN ({_texts(cells.flags.values())})[i] || ' ' || said(x) || ' is neither yes, no nor a count' END))"""
    return f"list_filter({up}, lambda x: x IS NOT NULL)", unclear


def _one_row(db: Database, cells: MappedCells, mapping: LogMapping) -> _Menu:
    """Parse the shape that has one row for each decision.

    The offer is made of the options that are listed, always there, flagged, or there on a condition.
    """
    inputs = {"choice": cells[mapping.chosen]}
    parts = []  # SQL for lists of options
    unclear = "NULL"
    is_listed = mapping.offered and OPTION not in mapping.offered
    if is_listed:
        inputs["listed"] = cells[mapping.offered]
        parts.append(_listed(db, cells, mapping))
    conditional = {*cells.flags, *mapping.when}
    always = [option for option in mapping.options if option not in conditional]
    if always:
        parts.append(_texts(always))
    if cells.flags:
        inputs["flags"] = "flags"
        flagged, unclear = _flagged(cells)
        parts.append(flagged)
    for i, (option, condition) in enumerate(mapping.when.items()):
        inputs[f"holds{i}"] = cells.passing(condition, "when", i)
        parts.append(f"[CASE WHEN holds{i} THEN {literal(option)} END]")
    offered = f"list_transform(list_concat({', '.join(parts)}), lambda x: named(x))"
    found = _position("items", "named(choice)")
    if mapping.offered and not is_listed:  # a header may spell an option as no cell does
        alike = "list_position(list_transform(items, lambda x: letters(x)), letters(named(choice)))"
        found = f"coalesce({found}, {alike})"
    chosen = f"CASE WHEN choice IS NOT NULL THEN coalesce(items[{found}], named(choice)) END"
    return _Menu(inputs, offered, chosen, _is_missing(mapping, "choice"), unclear)


def _offered_once(cells: MappedCells, mapping: LogMapping) -> _Menu:
    """Parse the shape in which each row says whether one offer was taken."""
    offer = literal(mapping.offer or "")
    chosen = f"CASE yes(answer) WHEN true THEN {offer} WHEN false THEN '{DECLINED}' END"
    missing, unclear = _is_missing(mapping, "answer"), _unclear(mapping.picked, "answer")
    return _Menu(
        {"answer": cells[mapping.picked]}, f"[{offer}, '{DECLINED}']", chosen, missing, unclear
    )


def _count(name: str, cell: str, least: int) -> tuple[str, str]:
    """Give SQL for a count in a cell, and for the error if it holds none."""
    whole = rf"try_cast(regexp_extract({cell}, '^(\d+)([.,]0{{1,2}})?$', 1) AS INT)"
    count = f"if({whole} BETWEEN {least} AND {_MOST_ATTEMPTS}, {whole}, NULL)"
    problem = f"""CASE WHEN {count} IS NULL THEN {literal(name)} || ' ' || said(coalesce({cell}, ''))
        || ' is not a whole number from {least} to {_MOST_ATTEMPTS:,}' END"""
    return count, problem


def _attempted(cells: MappedCells, mapping: LogMapping) -> _Menu:
    """Parse the shape in which each row says whether a level was won, or how often in some attempts."""
    inputs = {
        "given_level": cells.name(mapping.level),
        "won": cells[mapping.won],
        "given_attempts": cells[mapping.attempts],
        "given_topic": cells.name(mapping.topic),
    }
    level = "without_point_zero(given_level)"
    won = mapping.won or ""
    no_result = f"no {won} (--missing '' leaves such rows out)"
    no_level = f"{literal(mapping.level or '')} || ' ' || said(given_level) || ' names no level'"
    problems = [
        f"CASE WHEN known(given_level) IS NULL THEN {no_level} WHEN won IS NULL THEN {literal(no_result)} END"
    ]
    if mapping.attempts:
        attempts, unclear_attempts = _count(mapping.attempts, "given_attempts", least=1)
        counted, unclear_wins = _count(won, "won", least=0)
        wins = f"coalesce({counted}, is_win(won)::INT)"
        too_many = f"{won} is more than {mapping.attempts}"
        problems += [
            unclear_attempts,
            f"CASE WHEN {wins} IS NULL THEN {unclear_wins} END",
            f"CASE WHEN {wins} > {attempts} THEN {literal(too_many)} END",
        ]
    else:
        attempts, wins = "1", "is_win(won)::INT"
        unclear = " is neither yes nor no. For a count of wins, give --attempts"
        problems.append(
            f"CASE WHEN {wins} IS NULL THEN {literal(won)} || ' ' || said(won) || '{unclear}' END"
        )
    topic = "without_point_zero(known(given_topic))"
    return _Menu(
        inputs,
        offered=f"[{level}]",
        chosen=level,
        missing=_is_missing(mapping, "won"),
        problem=f"coalesce({', '.join(problems)})",
        further=f", {topic} AS topic, {attempts} AS attempts, {wins} AS wins",
    )


def _spread_attributes(db: Database, cells: MappedCells) -> None:
    """Define `option_rows`, with every option's attributes whether or not it was on offer."""
    options = list(dict.fromkeys(option for of in cells.spread.values() for option in of))
    attributes = ""
    for i, (name, columns) in enumerate(cells.spread.items()):
        values = [cells.typed(name, columns[one]) if one in columns else "NULL" for one in options]
        attributes += f", unnest([{', '.join(values)}]) AS a{i}"
    listed = f"list_transform({_texts(options)}, lambda x: tidy(x))"
    db.execute(
        f"CREATE VIEW option_rows AS SELECT place AS first, unnest({listed}) AS option {attributes} FROM cells"
    )


def _of_pick(column: str) -> str:
    """Give SQL for a decision's result: that of the picked row, or else the one value that all its rows have."""
    return f"coalesce(min({column}) FILTER (picked), if(min({column}) = max({column}), min({column}), NULL))"


def _gathered(db: Database, cells: MappedCells, mapping: LogMapping, shared: str) -> _Menu:
    """Parse the shape that has one row for each option, by grouping each decision's rows. `option_rows` keeps them."""
    option, picked = f"named({cells[mapping.option]})", cells[mapping.picked]
    attributes = "".join(f", {cells.typed(name)} AS a{i}" for i, name in enumerate(mapping.attr))
    db.execute(f"""
        CREATE TABLE option_rows AS
        SELECT *, min(place) OVER (
            PARTITION BY {cells.log.source_of}, player, name, regime, kind, key) AS first
        FROM (SELECT {shared}, {option} AS option, yes({picked}) AS picked,
                     {_is_missing(mapping, picked)} AS absent,
                     {_unclear(mapping.picked, picked)} AS unclear {attributes} FROM cells)""")
    varying = "".join(
        f"WHEN min(o.s{i}) <> max(o.s{i}) THEN {literal(f'{name} differs by option: use --attr')} "
        for i, name in enumerate(mapping.state)
    )
    db.execute(f"""
        CREATE TABLE offers AS
        SELECT first AS place, player, name, regime, kind, key, min(t) AS t, min(trial) AS trial,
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
    return _Menu(
        dict.fromkeys(["options", "pick", "absent"], ""),
        offered="options",
        chosen="pick",
        missing="absent",
    )


def _offers(db: Database, cells: MappedCells, mapping: LogMapping) -> _Menu:
    """Define `offers`, with one row for each decision."""
    keyed = [mapping.kind, mapping.decision, *mapping.key] if mapping.decision else mapping.key
    key = f"short_digest(concat_ws(chr(31), {', '.join(cells[name] for name in keyed)}))"
    states = "".join(f", {cells.typed(name)} AS s{i}" for i, name in enumerate(mapping.state))
    states += "".join(f", {cells.typed(name)} AS r{i}" for i, name in enumerate(mapping.result))
    shared = f"""
        place, {cells.name(mapping.player)} AS player, {cells.name(mapping.session)} AS name,
        {cells.name(mapping.regime)} AS regime, {cells.name(mapping.kind)} AS kind, {cells.clock.sql} AS t,
        {key if keyed else "NULL::UBIGINT"} AS key, {cells.content()} AS content,
        {cells.trial()} AS trial, {cells.problem()} AS problem {states}"""
    if mapping.shape == "long":
        return _gathered(db, cells, mapping, shared)
    if cells.spread:
        _spread_attributes(db, cells)
    if mapping.shape == OUTCOMES_ONLY:
        # Its rows are filtered as if they were decisions, but none is stored as one.
        menu = _Menu({}, offered="['played']", chosen="'played'", missing="false")
    elif mapping.shape == ATTEMPTS:
        menu = _attempted(cells, mapping)
    else:
        menu = _one_row(db, cells, mapping) if mapping.chosen else _offered_once(cells, mapping)
    inputs = "".join(f", {sql} AS {name}" for name, sql in menu.inputs.items())
    db.execute(f"CREATE VIEW offers AS SELECT {shared} {inputs} FROM cells")
    return menu


def _same(table: str, columns: list[str]) -> str:
    return " AND ".join(f"o.{name} IS NOT DISTINCT FROM {table}.{name}" for name in columns)


def define_choices(db: Database, cells: MappedCells, mapping: LogMapping, game: str) -> None:
    """Define the tables `menus`, `visits` and `choices` from `cells`."""
    _define_names(db, mapping)
    menu = _offers(db, cells, mapping)
    inputs = ["kind", *menu.inputs]
    # A column that is not used takes one byte a row in place of eight.
    used = {"t": mapping.time, "trial": cells.counter, "key": mapping.is_keyed}
    optional = ", ".join(name if used[name] else f"NULL::UTINYINT AS {name}" for name in used)
    # A session of attempts is never the same as one of decisions, so that each is numbered without gaps.
    shape = f", '{ATTEMPTS}'" if mapping.shape == ATTEMPTS else ""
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
                     {menu.chosen} AS chosen, {menu.problem} AS unclear, {menu.missing} AS missing {menu.further}
              FROM (SELECT DISTINCT {", ".join(inputs)} FROM offers));
        CREATE TABLE visits AS
        SELECT *, row_number() OVER ()::INT AS visit,
               name_digest([{literal(game)}, player, name, regime{shape}]) AS session_id
        FROM (SELECT DISTINCT player, name, regime FROM offers);
        CREATE TABLE choices AS
        SELECT place, visit, menu, {optional}, xor(content, digest) AS content,
               {"".join(f"s{i}, " for i in range(len(mapping.state)))}
               {"".join(f"r{i}, " for i in range(len(mapping.result)))} problem IS NOT NULL AS has_problem
        FROM offers AS o
        JOIN menus ON {_same("menus", inputs)}
        JOIN visits ON {_same("visits", ["player", "name", "regime"])}""")
