"""Help with a first import: what a log's columns hold, and a guess at the command."""

import re
import shlex
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from warehouse.logs.files.log import Log
from warehouse.logs.files.nested import derive, keys_of
from warehouse.logs.names import plain_name
from warehouse.query.catalog import Database

_SAMPLED, _SHOWN, _FEW = 2000, 60, 12
_YES, _NO = {"1", "1.0", "true", "yes", "y", "t"}, {"0", "0.0", "false", "no", "n", "f"}
_GAPS = {"", "na", "n/a", "nan", "null", "none"}
_ROLES = {
    "player": r"player|user|subj|participant|worker|person|respondent|agent|who|^sub$|^pid$|^id$|draft_id|^sheet$",
    "session": r"session|^run(_?id)?$|match|game_id|episode|^day$|visit",
    "time": r"^(time|timestamp|date|datetime|when|ts)$|_at$",
    "chosen": r"choice|chose|pick|action|response|select|decision|move|answer|bought|accept|took|gambl|deck",
}
Columns = dict[str, list[str]]


def _sample(db: Database, log: Log) -> Columns:
    """The first rows of each column, and of each key in a column of objects."""

    def read(names: Sequence[str]) -> Columns:
        cells = ", ".join(f"coalesce(trim({log[name]}), '')" for name in names)
        rows = db.execute(
            f"SELECT {cells} FROM {log.rows} ORDER BY place LIMIT {_SAMPLED}"
        ).fetchall()
        return {name: [row[i] for row in rows] for i, name in enumerate(names)}

    columns = read(list(log.spelled))
    for name in [
        name for name, cells in columns.items() if any(cell.startswith("{") for cell in cells)
    ][:5]:
        if inner := [
            f"{name}.{plain_name(key)}"
            for key in keys_of(db, log, log[name])[:_FEW]
            if "." not in key
        ]:
            derive(db, log, inner)
            columns |= read(inner)
    return columns


def _values(cells: Iterable[str]) -> set[str]:
    return {cell for cell in cells if cell.lower() not in _GAPS}


def _is_yes_or_no(cells: list[str]) -> bool:
    return len(values := {cell.lower() for cell in _values(cells)}) > 0 and values <= _YES | _NO


def _mostly(tests: Iterable[bool]) -> bool:
    counts = Counter(tests)
    return counts[True] > 4 * counts[False]


def _listed(columns: Columns, chosen: str) -> list[str] | None:
    for name, cells in columns.items():
        pairs = [(pick, cell) for pick, cell in zip(columns[chosen], cells, strict=True) if pick][
            :50
        ]
        if name != chosen and _mostly(
            pick in re.split(r"""["']?\s*[|;,\[\]]\s*["']?""", cell) and pick != cell
            for pick, cell in pairs
        ):
            return ["--offered", name, "--chosen", chosen]
    return None


def _by_pattern(log: Log, columns: Columns, chosen: str) -> list[str] | None:
    """The choices' names are in those of other columns."""
    picks = sorted(_values(columns[chosen]))[:_FEW]
    parts = (
        log.spelled.get(name, "").partition(pick)
        for name in columns
        for pick in picks
        if not pick.isdigit()
    )
    for (before, after), count in Counter(
        (a, b) for a, pick, b in parts if pick and a + b
    ).most_common(3):
        flags = (
            cell for pick in picks for cell in columns.get(plain_name(before + pick + after), ())
        )
        if count == len(picks) > 1 and all(
            cell.lower() in _YES | _NO or len(cell) < 2 for cell in flags
        ):
            return ["--offered", f"{before}{{option}}{after}", "--chosen", chosen]
    return None


def _long(columns: Columns, picked: str, within: Sequence[str]) -> list[str] | None:
    """Some column groups the rows so that each group has one yes."""
    for name in (name for name in columns if name not in (picked, *within)):
        groups = list(zip(*(columns[one] for one in (*within, name)), strict=True))
        yeses = Counter(
            group
            for group, cell in zip(groups, columns[picked], strict=True)
            if cell.lower() in _YES
        )
        if len(set(groups)) * 2 <= len(groups) and _mostly(
            yeses[group] == 1 for group in set(groups)
        ):
            rest = [one for one in columns if one not in (picked, name, *within)]
            apart = [
                one
                for one in rest
                if len(set(zip(groups, columns[one], strict=True))) == len(groups)
            ]
            if apart:
                option = min(apart, key=lambda one: len(set(columns[one])))
                return ["--decision", name, "--option", option, "--picked", picked]
    return None


def _shape(db: Database, log: Log, columns: Columns, within: Sequence[str]) -> list[str] | None:
    free = [name for name in columns if name not in within and _values(columns[name])]
    likely = [name for name in free if re.search(_ROLES["chosen"], name)][:5]
    for name in [*likely, *free[:_FEW]]:
        if shape := _listed(columns, name) or _by_pattern(log, columns, name):
            return shape
    for name in likely:
        gaps = [
            word
            for gap in sorted(set(columns[name]) - _values(columns[name]))
            for word in ("--missing", gap)
        ]
        if _is_yes_or_no(columns[name]):
            return _long(columns, name, within) or ["--offer", name, "--picked", name, *gaps]
        seen = db.execute(
            f"SELECT DISTINCT coalesce(trim({log[name]}), '') FROM {log.rows} LIMIT {_FEW + 9}"
        )
        if 1 < len(options := _values(value for (value,) in seen.fetchall())) <= _FEW:
            return ["--options", ",".join(sorted(options)), "--chosen", name, *gaps]
    return None


def describe(
    db: Database, log: Log, command: Sequence[str]
) -> tuple[list[dict[str, Any]], list[str]]:
    """A row for each column, and sentences. `command` is the words that were given."""
    columns, roles = _sample(db, log), dict[str, str]()
    rows = [
        {
            "column": name,
            "values": ", ".join(
                v if len(v) < 30 else f"{v[:27]}..."
                for v in list(dict.fromkeys(filter(None, cells)))[:4]
            ),
        }
        for name, cells in list(columns.items())[:_SHOWN]
    ]
    for role in ("player", "session", "time"):
        named = (
            n
            for n in columns
            if re.search(_ROLES[role], n) and _values(columns[n]) and n not in roles.values()
        )
        if name := min(named, key=lambda n: (n == "sheet", n != role), default=None):
            roles[role] = name
    shape = _shape(db, log, columns, [name for role, name in roles.items() if role != "time"])
    words = [
        word for role, name in ({"player": "COL"} | roles).items() for word in (f"--{role}", name)
    ]
    is_nested = any(re.match(r"\[\s*\{", cell) for cells in columns.values() for cell in cells[:20])
    said = [
        f"There are {len(columns) - _SHOWN:,} more columns." * (len(columns) > _SHOWN),
        "Nothing was imported. Say what the columns mean. This is a guess, so check it:",
        "  "
        + shlex.join(
            [*command, *words, *(shape or ["--offered", "COL", "--chosen", "COL"]), "--dry-run"]
        ),
        "That takes those options to be always on offer. See --when and --flag if they are not."
        * ("--options" in (shape or ())),
        "If the player is in the file's path, give --from-path." * ("player" not in roles),
        "A row holds a list of records here. --query can unnest it: the manual has recipes."
        * (is_nested and not shape),
    ]
    return rows, list(filter(None, said))
