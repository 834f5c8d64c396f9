"""Patterns such as `fare{option}`, which stand for one column for each option."""

import re
from collections.abc import Collection, Mapping

from infra.errors import PlaytellError
from warehouse.games.description import MAX_OPTIONS
from warehouse.logs.files.raw_log import RawLog
from warehouse.logs.mapping import OPTION, LogMapping
from warehouse.names import plain_name


def _fillers(log: RawLog, pattern: str) -> dict[str, str]:
    """Find the text that stands for the option in each column that matches the pattern, as the file spells it."""
    before, _, after = (
        re.escape(part).replace("_", r"[\s_-]+") for part in pattern.partition(OPTION)
    )
    matches = (
        (name, re.fullmatch(f"{before}(.+){after}", spelled, re.I))
        for name, spelled in log.spelled.items()
    )
    return {name: match[1].strip() for name, match in matches if match}


def _option(filler: str, options: Collection[str], codes: Mapping[str, str]) -> str | None:
    """Find the option that has this code or name, or whose name ends in it, as `route1` ends in `1`."""
    plain, coded = plain_name(filler), {plain_name(code): name for code, name in codes.items()}
    ending = rf".*(?<!\d){plain}" if plain.isdigit() else f".*_{re.escape(plain)}"
    alike = [option for option in options if plain_name(option) == plain]
    alike = alike or [option for option in options if re.fullmatch(ending, plain_name(option))]
    return coded.get(plain) or (alike[0] if len(alike) == 1 else None)


def _checked(pattern: str, columns: dict[str, str]) -> dict[str, str]:
    if not columns:
        raise PlaytellError(
            f"No column matches {pattern!r}. {OPTION} stands for an option's name, its --code, or the end of its name."
        )
    return columns


def flag_columns(log: RawLog, mapping: LogMapping) -> dict[str, str]:
    """Find, for each option, the column that says whether it was on offer."""
    pattern = mapping.offered or ""
    if OPTION not in pattern:
        return dict(mapping.flag)
    named = {*mapping.code.values(), *mapping.options}
    fillers = _fillers(log, pattern).items()
    found = {
        _option(filler, named, mapping.code) or filler: name
        for name, filler in fillers
        if name != mapping.chosen
    }
    return _checked(pattern, found) | mapping.flag


def attribute_columns(log: RawLog, mapping: LogMapping, pattern: str) -> dict[str, str]:
    """Find the column of an attribute for each option that has one."""
    named = {*mapping.options, *mapping.when, *flag_columns(log, mapping)}
    named = {mapping.code.get(option, option) for option in named} | {*mapping.code.values()}
    is_open = mapping.offered and OPTION not in mapping.offered  # the options are then in the cells
    found = {}
    for name, filler in _fillers(log, pattern).items():
        option = _option(filler, named, mapping.code)
        if not option and is_open:
            option = filler
        if option:
            found[option] = name
    if len(found) > MAX_OPTIONS:
        raise PlaytellError(f"{pattern!r} is over the limit of {MAX_OPTIONS:,} options.")
    return _checked(pattern, found)
