"""What the choice model left out of a log or treated apart, in words."""

from collections.abc import Iterator

import numpy as np
import pyarrow.compute as pc

from readers.choices import random_effects as effects
from readers.choices.covariates import Covariate, NumericCovariate, commonest
from readers.choices.model import MixedLogit
from readers.choices.offers import Offers


def _of_extremes(column: NumericCovariate, offers: Offers) -> Iterator[str]:
    category = column.extreme_category(offers)
    if column.role == "state":
        category = category[offers.starts]
    shares = np.bincount(category + 1, minlength=column.extreme_categories + 1)[1:] / len(category)
    low, high = f"{column.usual.low:.8g}", f"{column.usual.high:.8g}"
    for code, share in zip(column.codes, shares[2:], strict=True):
        yield (
            f"is {code:.12g} in {100 * share:.2g}% of cases, far from its usual {low} to {high}. That value has "
            "a weight of its own, and no part in the slope. If it stands for “missing”, leave those cells blank."
        )
    for side, end, share in zip(("below", "above"), (low, high), shares, strict=False):
        if share:
            yield (
                f"is far out, {side} {end}, in {100 * share:.2g}% of cases. Those have weights "
                "of their own, and the slope is for the other values."
            )


def _why_no_slope(column: Covariate, offers: Offers) -> str:
    values = offers.rows[column.key]
    if pc.count_distinct(values).as_py() < 2:
        return "has fewer than two values in the decisions that were fitted, so it has no slope."
    if not column.varies_for_players:
        return "seldom or never changes for a player, so it adjusts their rates and has no slope for each."
    if not isinstance(column, NumericCovariate) and not commonest(values, effects.LEAST_ROWS):
        return f"has no value that occurs {effects.LEAST_ROWS} times, so players have no slopes of their own on it."
    if column.role == "attr":
        return (
            "does not differ between the options of a decision, so it has no slope. "
            "If it describes the situation, import it with --state."
        )
    return "does not differ between the offers of an option, so it has no slope."


def _of_slopes(column: Covariate, model: MixedLogit) -> Iterator[str]:
    offers = model.pooled.offers
    possible = [slope for slope in model.possible_slopes[column.key] if slope.extreme is None]
    if not possible:
        yield _why_no_slope(column, offers)
        return
    if lacking := sum(slope not in model.effects for slope in possible):
        yield (
            f"lacks {lacking} of its {len(possible)} slopes for each player, since there is room for "
            f"{effects.MOST_EFFECTS} in all. It still adjusts everyone's rates. To make room, import fewer columns."
        )
    if not isinstance(column, NumericCovariate):
        levels = pc.count_distinct(offers.rows[column.key]).as_py()
        if (sloped := len({slope.level for slope in possible})) < levels:
            yield f"has {levels:,} values. Players have slopes of their own on {sloped} of the commonest."
    if column.role == "state":
        options = len(effects.responding_options(column, offers))
        if (sloped := len({slope.option for slope in possible})) < options:
            why = (
                f"Only the {effects.MOST_RESPONDING_OPTIONS} commonest can have one."
                if options > effects.MOST_RESPONDING_OPTIONS
                else "It is always the same when one of the rest is on offer."
            )
            yield f"applies to {options:,} options, and players have slopes of their own toward {sloped}. {why}"


def _of_column(column: Covariate, model: MixedLogit) -> Iterator[str]:
    if isinstance(column, NumericCovariate):
        yield from _of_extremes(column, model.pooled.offers)
    if (lumped := model.shared.design.lumped.get(column.key, 0)) > 1:
        yield f"has {lumped:,} values that share one weight, since each is too rare to have its own."
    yield from _of_slopes(column, model)


def notes(model: MixedLogit) -> dict[str, list[str]]:
    """The columns of `choice_notes`."""
    found = [
        (column.name, f"“{column.name}” {words}")
        for column in model.columns
        if column.role != "when"
        for words in _of_column(column, model)
    ]
    if not model.can_repeat:
        found.append(
            (
                "previous choice",
                "The last choice is never on offer again, so repeating it has no slope.",
            )
        )
    return {"response": [name for name, _ in found], "note": [note for _, note in found]}
