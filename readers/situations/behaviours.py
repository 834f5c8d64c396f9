"""Things that a player can be seen to do in any game, such as repeating a choice after a poor result.

Their rates are the test statistics of the predictive checks.
"""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from readers.situations.history import Situations, delayed
from readers.situations.vocabulary import ColumnEncoder

# Only the commonest options are split by each column of state, to keep the checks few.
_OPTIONS_BY_STATE = 2
# A "recent" result is an average in which each earlier one counts half as much.
_RECENT_RETENTION = 0.5


class Behaviour(NamedTuple):
    name: str
    counts: np.ndarray  # decisions × slots: whether taking that option would be an instance of it
    possible: np.ndarray  # for each decision, whether it could go either way


def _behaviour(
    situations: Situations, name: str, options: np.ndarray, when: np.ndarray | bool = True
) -> Behaviour:
    """Taking one of the slots that `options` marks, at the decisions that `when` marks."""
    counts = options & situations.on_offer
    ways = counts.sum(axis=1)
    return Behaviour(name, counts, when & (ways > 0) & (ways < situations.on_offer.sum(axis=1)))


def _is_highest(values: np.ndarray, on_offer: np.ndarray) -> np.ndarray:
    values = np.where(on_offer & ~np.isnan(values), values, -np.inf)
    return values == values.max(axis=1, keepdims=True, initial=-np.inf)


def _sides(encoder: ColumnEncoder, values: np.ndarray) -> list[tuple[str, np.ndarray]]:
    """The words for a column's high and low values, each with the decisions that have one. NaN is neither."""
    return [(encoder.in_words(True), values > 0), (encoder.in_words(False), values <= 0)]


def _taking_the_best(
    situations: Situations, encoder: ColumnEncoder, results: np.ndarray, condition: str = ""
) -> Behaviour:
    """Taking the option whose recent results were the highest."""
    best = "highest" if encoder.in_words(True) == "high" else f"most {encoder.level}"
    name = f"takes the option with the {best} recent {encoder.column}{condition}"
    recent = situations.learnt_value(np.nan_to_num(results), _RECENT_RETENTION)
    return _behaviour(situations, name, _is_highest(recent, situations.on_offer))


def _of_options(situations: Situations) -> Iterator[Behaviour]:
    kind = situations.kind
    # Of two options, the rate of one gives that of the other.
    options = kind.options[:1] if len(kind.options) == 2 else kind.options
    for code, option in enumerate(options):
        is_option = situations.options == code
        yield _behaviour(situations, f"takes {option}", is_option)
        if code >= _OPTIONS_BY_STATE:
            continue
        for encoder, values in zip(kind.state, situations.state, strict=True):
            for words, when in _sides(encoder, values):
                name = f"takes {option} when {encoder.column} is {words}"
                yield _behaviour(situations, name, is_option, when)


def _of_attributes(situations: Situations) -> Iterator[Behaviour]:
    for encoder, values in zip(situations.kind.attr, situations.attributes, strict=True):
        if encoder.level is None:
            highest = _is_highest(values, situations.on_offer)
            lowest = _is_highest(-values, situations.on_offer)
            yield _behaviour(situations, f"takes the highest {encoder.column}", highest)
            yield _behaviour(situations, f"takes the lowest {encoder.column}", lowest)
        else:
            name = f"takes one whose {encoder.column} is {encoder.level}"
            yield _behaviour(situations, name, values > 0)


def _of_repeating(situations: Situations) -> Iterator[Behaviour]:
    last = situations.chosen_before(1)
    is_late = np.arange(len(situations)) >= len(situations) / 2
    stayed = situations.follows_repeat()
    yield _behaviour(situations, "repeats the last choice, early in a session", last, ~is_late)
    yield _behaviour(situations, "repeats the last choice, late in a session", last, is_late)
    yield _behaviour(situations, "repeats a choice made twice running", last, stayed)
    yield _behaviour(situations, "goes back after a switch", situations.chosen_before(2), ~stayed)


def _of_results(situations: Situations) -> Iterator[Behaviour]:
    """Win-stay and lose-shift for each result, and for the first result also over the last two decisions."""
    last = situations.chosen_before(1)
    stayed = situations.follows_repeat()
    results = zip(situations.kind.result, situations.results, strict=True)
    for place, (encoder, values) in enumerate(results):
        repeats_after = f"repeats after {encoder.column} was"
        sides = _sides(encoder, values)
        for words, when in sides:
            yield _behaviour(situations, f"{repeats_after} {words}", last, delayed(when))
        if place == 0:
            for (first, at_first), (then, at_then) in itertools.product(sides, sides):
                when = stayed & delayed(at_first, 2) & delayed(at_then)
                yield _behaviour(situations, f"{repeats_after} {first} and then {then}", last, when)
        yield _taking_the_best(situations, encoder, values)


def _of_cues(situations: Situations) -> Iterator[Behaviour]:
    kind = situations.kind
    for cue, codes in situations.cues.items():
        # As state, a cue of text has been split by its levels already, and one of two numbers by high and low.
        for code, value in enumerate(kind.cues[cue]):
            if len(kind.cues[cue]) > 2 and not isinstance(value, str):
                name = f"takes {kind.options[0]} when {cue} is {value:g}"
                yield _behaviour(situations, name, situations.options == 0, codes == code)
        under_cue = situations.under(cue)
        condition = f" under the same {cue}"
        yield _behaviour(
            under_cue, f"repeats the last choice{condition}", under_cue.chosen_latest()
        )
        if kind.result:
            yield _taking_the_best(under_cue, kind.result[0], situations.results[0], condition)


def behaviours(situations: Situations) -> list[Behaviour]:
    """They are the same ones, in the same order, for every session with this vocabulary."""
    return [
        *_of_options(situations),
        *_of_attributes(situations),
        *_of_repeating(situations),
        *_of_results(situations),
        *_of_cues(situations),
    ]
