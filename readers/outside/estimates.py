"""Estimates that some other reader made, from a file."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from infra.errors import PlaytellError
from warehouse.games.description import Game
from warehouse.logs.delimited import plain_name
from warehouse.logs.sources import read_rows
from warehouse.games.priors import Prior

_NONE = ("", "na", "n/a", "nan", "null", "none")


def _number(value: Any, prior: Prior, where: str) -> float:
    """A comma is a decimal one, unless the trait runs into thousands, where it could be either."""
    text = str(value).strip().lower()
    if text in _NONE:
        return math.nan
    try:
        plain = text if max(prior.high, -prior.low) >= 1000 else text.replace(",", ".")
        number = float(plain.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        number = math.nan
    if not prior.allows(number):
        raise PlaytellError(
            f"{where}: {str(value)[:40]!r} is not a number from {prior.low:.3g} to {prior.high:.3g}."
        )
    return number


def _cells(row: dict[str, Any], game: Game, where: str) -> Iterator[tuple[str, tuple[Any, ...]]]:
    traits = {plain_name(trait): trait for trait in game.trait_names}
    if "trait" in row and "estimate" in row:
        if plain_name(row["trait"]) not in traits:
            raise PlaytellError(f"{where}: {game.name} has no trait {row['trait']!r}.")
        yield traits[plain_name(row["trait"])], (row["estimate"], row.get("lo"), row.get("hi"))
    for plain in traits.keys() & row.keys():
        yield traits[plain], (row[plain], row.get(f"{plain}_lo"), row.get(f"{plain}_hi"))


def read_estimates(path: Path, game: Game) -> dict[tuple[str, str], tuple[float, ...]]:
    """The estimate and interval for each session and trait, from a wide or a long table."""
    found: dict[tuple[str, str], tuple[float, ...]] = {}
    priors = {trait.name: trait.prior for trait in game.traits}
    for line, row in read_rows(path, "session_id"):
        where = f"{path}, line {line}"
        for trait, cells in _cells(row, game, where):
            value, lo, hi = numbers = tuple(_number(cell, priors[trait], where) for cell in cells)
            if lo > hi or math.isnan(lo) != math.isnan(hi):
                raise PlaytellError(f"{where}: an interval needs both ends, the lower first.")
            key = str(row["session_id"]).strip(), trait
            if not math.isnan(value) and str(found.setdefault(key, numbers)) != str(numbers):
                raise PlaytellError(f"{where}: a second, different {trait} for session {key[0]}.")
    if not found:
        raise PlaytellError(
            f"{path} has no estimates. Beside session_id it needs the columns trait and estimate, "
            f"or one for each of {', '.join(game.trait_names)}."
        )
    return found
