"""Writing a fitted model as an ordinary plug-in.

Text from the log enters the source only through `repr`, or in a comment, from which anything unprintable is taken.
"""

import inspect
import textwrap
from collections.abc import Iterator, Sequence

import numpy as np

from readers.discovery.candidates import Candidate
from readers.discovery.fitting.quadratics import IndependentPopulation
from readers.discovery.library.component import (
    AFTER_CHOICE,
    AFTER_RESULT,
    BEFORE_CHOICE,
    ComponentParameter,
)
from readers.discovery.library.helpers import HELPERS

_DECIMALS = 3  # on the link scale, where it is far below any standard error
_LEAST_SD = 0.001  # a prior must have some width
_COMMENT_WIDTH = 90
_INDENT = "    "

_HEAD = '''"""A model of the choices in a log, found by `playtell discover`.

Each option on offer gets a weight, and the choice probabilities are the softmax of the weights.
Each trait's prior is the population that was fitted to the people in the log.
"""

import numpy as np
from scipy import stats'''
_LOGIT_NORMAL = '''def logit_normal(mean, sd):
    """A rate from 0 to 1, whose log-odds are normal."""
    return stats.johnsonsb(-mean / sd, 1 / sd)'''
_BY_OPTION = '''def by_option(values):
    """A row for each option on offer."""
    return np.array(values, float)[:, None]'''


def as_written(model: Candidate, population: IndependentPopulation) -> IndependentPopulation:
    """The population with the rounding that the file has."""
    least_sd = _LEAST_SD * np.isin(model.parameter_names, model.traits)
    sd = np.maximum(population.sd.round(_DECIMALS), least_sd)
    return IndependentPopulation(population.mean.round(_DECIMALS), sd)


def _in_units(parameter: ComponentParameter, mean: float) -> str:
    return repr(float(f"{parameter.link.to_units(np.array(mean)):.6g}"))


def _prior(parameter: ComponentParameter, mean: float, sd: float) -> str:
    if parameter.domain == "positive":
        return f"stats.lognorm({sd!r}, scale={_in_units(parameter, mean)})"
    family = "logit_normal" if parameter.domain == "rate" else "stats.norm"
    return f"{family}({mean!r}, {sd!r})"


def _comment(text: str) -> list[str]:
    printable = "".join(character if character.isprintable() else " " for character in text)
    return [f"# {line}" for line in textwrap.wrap(printable, _COMMENT_WIDTH)]


def _block(head: str, body: Sequence[str]) -> list[str]:
    return [head, *(f"{_INDENT}{line}" if line else "" for line in body)]


class _PlugInWriter:
    def __init__(self, model: Candidate, population: IndependentPopulation) -> None:
        self._model = model
        numbers = zip(population.mean.tolist(), population.sd.tolist(), strict=True)
        self._fitted = dict(zip(model.parameters, numbers, strict=True))
        self._introduced: set[str] = set()  # the components that a comment has explained
        self._learns = bool(model.code([*AFTER_CHOICE, *AFTER_RESULT]))

    def traits(self) -> str:
        entries = []
        for parameter, (mean, sd) in self._fitted.items():
            if parameter.name in self._model.traits:
                fields = [
                    f"'about': {parameter.about!r},",
                    f"'prior': {_prior(parameter, mean, sd)},",
                ]
                entries += [*_block(f"{parameter.name!r}: {{", fields), "},"]
        return "\n".join([*_block("TRAITS = {", entries), "}"])

    def _code(self, stages: Sequence[str]) -> Iterator[str]:
        previous = None
        for component, code in self._model.code(stages):
            if component.name not in self._introduced:
                citation = f" ({component.citation})" if component.citation else ""
                yield from ("", *_comment(f"{component.name}{citation}. {component.about}"))
            elif component != previous:
                yield from ("", *_comment(component.name))
            self._introduced.add(component.name)
            previous = component
            yield from code.splitlines()

    def _init(self) -> Iterator[str]:
        model = self._model
        yield "# Each trait is an array, with a value for each candidate player."
        yield f"self.candidates = len(traits[{model.traits[0]!r}])"
        yield from (f"self.{name} = traits[{name!r}]" for name in model.traits)
        constants = [one for one in model.parameters if one.name not in model.traits]
        if constants:
            yield from ("", "# People were not found to differ in these.")
        for parameter in constants:
            yield f"self.{parameter.name} = {_in_units(parameter, self._fitted[parameter][0])}"
        if model.memories:
            yield ""
            yield "# A memory has a row for each option met so far, and a last row for any that is new."
            yield "self.rows = {}"
        for name, start in model.memories.items():
            yield f"self.{name} = np.full((1, self.candidates), {start})"
        for _, code in model.code(["start"]):
            yield from code.splitlines()

    def _row(self) -> list[str]:
        growing = [f"self.{m} = np.vstack([self.{m}, self.{m}[-1]])" for m in self._model.memories]
        if_new = _block("if key not in self.rows:", ["self.rows[key] = len(self.rows)", *growing])
        return [*if_new, "return self.rows[key]"]

    def _weigh(self) -> Iterator[str]:
        model = self._model
        for component in model.components:
            if component.keys:
                yield from _comment(f"{component.name} ({component.citation}). {component.about}")
        if model.memories:
            yield f"on_offer = self.on_offer = [self.row(key) for key in {model.keys}]"
        if self._learns:
            yield "self.offered = list(offered)"
        for one in model.inputs:
            if one.per == "option":
                yield f"{one.name} = by_option({one.expression})"
            elif one.per == "decision":
                yield f"{one.name} = {one.expression}"
        yield "weight = np.zeros((len(offered), self.candidates))"
        yield from self._code(BEFORE_CHOICE)
        yield "return list(weight)"

    def _learn(self) -> Iterator[str]:
        model = self._model
        yield "place = self.offered.index(chosen)"
        if model.memories:
            yield "on_offer, taken = self.on_offer, self.on_offer[place]"
        yield from self._code(AFTER_CHOICE)
        if not model.result_columns:
            return
        missing = " and ".join(f"{column!r} not in result" for column in model.result_columns)
        yield from ("", *_block(f"if {missing}:", ["return"]))
        yield from (f"{one.name} = {one.expression}" for one in model.inputs if one.per == "result")
        yield from self._code(AFTER_RESULT)

    def player(self) -> str:
        methods = _block("def __init__(self, traits):", list(self._init()))
        if self._model.memories:
            methods += ["", *_block("def row(self, key):", self._row())]
        methods += ["", *_block("def weigh(self, kind, offered, state):", list(self._weigh()))]
        if self._learns:
            methods += ["", *_block("def learn(self, kind, chosen, result):", list(self._learn()))]
        return "\n".join(_block("class Player:", methods))


def _helpers(model: Candidate) -> Iterator[str]:
    """The source of the functions that the model's inputs call."""
    if any(one.per == "option" for one in model.inputs):
        yield _BY_OPTION
    expressions = " ".join([model.keys, *(one.expression for one in model.inputs)])
    for name, function in HELPERS.items():
        if f"{name}(" in expressions:
            yield inspect.getsource(function).strip()


def plug_in_source(game: str, model: Candidate, population: IndependentPopulation) -> str:
    """The model must have a trait, and the population must be `as_written`."""
    writer = _PlugInWriter(model, population)
    parts = [f"{_HEAD}\n\nNAME = {game!r}"]
    if any(one.domain == "rate" and one.name in model.traits for one in model.parameters):
        parts.append(_LOGIT_NORMAL)
    parts += [writer.traits(), *_helpers(model), writer.player()]
    return "\n\n\n".join(parts) + "\n"
