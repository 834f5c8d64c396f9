"""Things that a player can be seen to do in any game, such as repeating a choice after a poor result."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from readers.situations.history import Situations, delayed

_OPTIONS_BY_STATE = 2


class Behaviour(NamedTuple):
    name: str
    counts: np.ndarray  # decisions × slots: taking that option would be an instance of it
    possible: np.ndarray  # for each decision, whether it could go either way


def _best(values: np.ndarray, on_offer: np.ndarray) -> np.ndarray:
    values = np.where(on_offer & ~np.isnan(values), values, -np.inf)
    return values == values.max(axis=1, keepdims=True, initial=-np.inf)


def _of_context(seen: Situations) -> Iterator[tuple[str, np.ndarray, np.ndarray | bool]]:
    kind = seen.kind
    for code, option in enumerate(kind.options[:1] if len(kind.options) == 2 else kind.options):
        yield f"takes {option}", seen.options == code, True
        if code < _OPTIONS_BY_STATE:
            for (term, values), high in itertools.product(
                zip(kind.state, seen.state, strict=True), (True, False)
            ):
                name = f"takes {option} when {term.column} is {term.said(high)}"
                yield name, seen.options == code, values > 0 if high else values <= 0
    for term, values in zip(kind.attr, seen.attributes, strict=True):
        if term.level is None:
            yield f"takes the highest {term.column}", _best(values, seen.on_offer), True
            yield f"takes the lowest {term.column}", _best(-values, seen.on_offer), True
        else:
            yield f"takes one whose {term.column} is {term.level}", values > 0, True


def _of_history(seen: Situations) -> Iterator[tuple[str, np.ndarray, np.ndarray | bool]]:
    last, late = seen.chosen_before(1), np.arange(len(seen)) >= len(seen) / 2
    stayed = delayed(seen.chosen, 1, -2) == delayed(seen.chosen, 2, -3)
    yield "repeats the last choice, early in a session", last, ~late
    yield "repeats the last choice, late in a session", last, late
    yield "repeats a choice made twice running", last, stayed
    yield "goes back after a switch", seen.chosen_before(2), ~stayed
    for place, (term, values) in enumerate(zip(seen.kind.result, seen.results, strict=True)):
        was = {True: values > 0, False: values <= 0}
        for high in was:
            name = f"repeats after {term.column} was {term.said(high)}"
            yield name, last, delayed(was[high])
        for first, then in itertools.product(was, was) if place == 0 else ():
            name = f"repeats after {term.column} was {term.said(first)}, then {term.said(then)}"
            yield name, last, stayed & delayed(was[first], 2) & delayed(was[then])
        worth = seen.remembered(np.nan_to_num(values), 0.5)
        name = f"takes the option whose {term.column} was most {term.said(True)} of late"
        yield name.replace("most high", "highest"), _best(worth, seen.on_offer), True


def _of_cues(seen: Situations) -> Iterator[tuple[str, np.ndarray, np.ndarray | bool]]:
    for cue, codes in seen.cues.items():
        here = seen.under(cue)
        for code, value in enumerate(values if len(values := seen.kind.cues[cue]) > 2 else ()):
            if not isinstance(value, str):  # text has had its turn, as state
                yield (
                    f"takes {seen.kind.options[0]} when {cue} is {value:g}",
                    seen.options == 0,
                    codes == code,
                )
        yield f"repeats the last choice under the same {cue}", here.chosen_latest(), True
        for term, results in zip(seen.kind.result[:1], seen.results, strict=False):
            name = f"takes the option whose {term.column} was most {term.said(True)} of late under the same {cue}"
            worth = here.remembered(np.nan_to_num(results), 0.5)
            yield name.replace("most high", "highest"), _best(worth, seen.on_offer), True


def behaviours(seen: Situations) -> list[Behaviour]:
    """The same ones, in the same order, for every session with this vocabulary."""
    offered, found = seen.on_offer.sum(axis=1), []
    for name, counts, when in (*_of_context(seen), *_of_history(seen), *_of_cues(seen)):
        ways = (counts := counts & seen.on_offer).sum(axis=1)
        found.append(Behaviour(name, counts, when & (ways > 0) & (ways < offered)))
    return found
