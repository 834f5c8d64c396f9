"""What the mixed logit left out of a log or treated apart, in words."""

from collections.abc import Iterator

import pyarrow.compute as pc

from readers.choices.covariates import (
    FIRST_CODE,
    LOWER_TAIL,
    UPPER_TAIL,
    Covariate,
    NumericCovariate,
    commonest,
)
from readers.choices.model import MixedLogit
from readers.choices.offers import Offers
from readers.choices.random_effects import (
    LEAST_ROWS,
    MOST_EFFECTS,
    MOST_RESPONDING_OPTIONS,
    responding_options,
)


def _on_extremes(covariate: NumericCovariate, offers: Offers) -> Iterator[str]:
    categories = covariate.extreme_category(offers)
    if covariate.role == "state":
        categories = categories[offers.starts]  # it counts once for each decision
    shares = covariate.extreme_counts(categories) / len(categories)
    low, high = f"{covariate.usual.low:.8g}", f"{covariate.usual.high:.8g}"
    for code, share in zip(covariate.codes, shares[FIRST_CODE:], strict=True):
        yield (
            f"is {code:.12g} in {100 * share:.2g}% of cases, far from its usual {low} to {high}. That value has "
            "a weight of its own, and no part in the slope. If it stands for “missing”, leave those cells blank."
        )
    tails = {f"below {low}": shares[LOWER_TAIL], f"above {high}": shares[UPPER_TAIL]}
    for where, share in tails.items():
        if share:
            yield (
                f"is far out, {where}, in {100 * share:.2g}% of cases. Those have weights "
                "of their own, and the slope is for the other values."
            )


def _why_no_slope(covariate: Covariate, offers: Offers) -> str:
    values = offers.rows[covariate.key]
    if pc.count_distinct(values).as_py() < 2:
        return "has fewer than two values in the decisions that were fitted, so it has no slope."
    if not covariate.varies_within_players:
        return "seldom or never changes for a player, so it adjusts their rates and has no slope for each."
    if not isinstance(covariate, NumericCovariate) and not commonest(values, LEAST_ROWS):
        return f"has no value that occurs {LEAST_ROWS} times, so players have no slopes of their own on it."
    if covariate.role == "attr":
        return (
            "does not differ between the options of a decision, so it has no slope. "
            "If it describes the situation, import it with --state."
        )
    return "does not differ between the offers of an option, so it has no slope."


def _on_random_slopes(covariate: Covariate, model: MixedLogit) -> Iterator[str]:
    offers = model.fitted.offers
    possible = [slope for slope in model.possible_slopes[covariate.key] if slope.extreme is None]
    if not possible:
        yield _why_no_slope(covariate, offers)
        return
    lacking = [slope for slope in possible if slope not in model.parameters.effects]
    if lacking:
        yield (
            f"lacks {len(lacking)} of its {len(possible)} slopes for each player, since there is room for "
            f"{MOST_EFFECTS} in all. It still adjusts everyone's rates. To make room, import fewer columns."
        )
    if not isinstance(covariate, NumericCovariate):
        levels = pc.count_distinct(offers.rows[covariate.key]).as_py()
        with_slopes = len({slope.level for slope in possible})
        if with_slopes < levels:
            yield f"has {levels:,} values. Players have slopes of their own on {with_slopes} of the commonest."
    if covariate.role == "state":
        options = len(responding_options(covariate, offers))
        with_slopes = len({slope.option for slope in possible})
        if with_slopes < options:
            if options > MOST_RESPONDING_OPTIONS:
                why = f"Only the {MOST_RESPONDING_OPTIONS} commonest can have one."
            else:
                why = "It is always the same when one of the rest is on offer."
            yield f"applies to {options:,} options, and players have slopes of their own toward {with_slopes}. {why}"


def _on_covariate(covariate: Covariate, model: MixedLogit) -> Iterator[str]:
    """Each note, without its subject, which is the covariate's name."""
    if isinstance(covariate, NumericCovariate):
        yield from _on_extremes(covariate, model.fitted.offers)
    lumped = model.parameters.fixed.design.lumped.get(covariate.key, 0)
    if lumped > 1:
        yield f"has {lumped:,} values that share one weight, since each is too rare to have its own."
    yield from _on_random_slopes(covariate, model)


def notes(model: MixedLogit) -> dict[str, list[str]]:
    """The columns of `choice_notes`."""
    responses = []
    sentences = []
    for covariate in model.covariates:
        if covariate.role == "when":
            continue
        for words in _on_covariate(covariate, model):
            responses.append(covariate.name)
            sentences.append(f"“{covariate.name}” {words}")
    if not model.can_repeat:
        responses.append("previous choice")
        sentences.append("The last choice is never on offer again, so repeating it has no slope.")
    return {"response": responses, "note": sentences}
