"""A component: one named piece of a model of choice.

A component's code is text. The search runs those very lines, and the written plug-in holds them, so the two
cannot drift apart. docs/discover.md lists the names that the code may use.
"""

import keyword
from collections.abc import Callable
from typing import Annotated, Literal, NamedTuple, Self

import numpy as np
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, FiniteFloat, model_validator
from scipy.special import expit, logit

# Logarithms and logits stop here, so that a rate is never exactly 0 or 1 in single precision.
_FARTHEST = 12.0

_NAMES_OF_PLAYER = ("candidates", "learn", "offered", "on_offer", "row", "rows", "weigh")

# The stages of a decision, in the order in which their code runs.
BEFORE_CHOICE = ("perceive", "weigh", "scale", "mix")
AFTER_CHOICE = ("after_choice",)
AFTER_RESULT = ("appraise", "compare", "update")


class LinkFunction(NamedTuple):
    """Maps a parameter to the *link scale*, on which it is unbounded and is normal between people."""

    to_link: Callable[[float], float]
    to_units: Callable[[np.ndarray], np.ndarray]
    width: float  # the usual SD of the prior on a population's mean, on the link scale


LINKS = {
    # Inputs span about one unit, so a weight of 8 already decides nearly every choice.
    "real": LinkFunction(float, np.asarray, width=8.0),
    "positive": LinkFunction(np.log, lambda x: np.exp(x.clip(-_FARTHEST, _FARTHEST)), width=2.5),
    "rate": LinkFunction(logit, lambda x: expit(x.clip(-_FARTHEST, _FARTHEST)), width=2.5),
}


def _identifier(name: str) -> str:
    if not (name.isascii() and name.isidentifier()) or keyword.iskeyword(name):
        raise ValueError(f"{name!r} cannot name a variable in Python")
    if name in _NAMES_OF_PLAYER:
        raise ValueError(f"{name!r} is a name that the written Player uses itself")
    return name


Identifier = Annotated[str, AfterValidator(_identifier)]


class _Declaration(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class ComponentParameter(_Declaration):
    """A number that the code reads as `self.NAME`. It becomes a trait if people differ in it.

    Attributes:
        about: Completes "A person who is high in it ...".
        start: Where a fit begins, in the parameter's own units. It is also the centre of the prior.
        width: Replaces the link function's.
        can_vary: Whether people may differ in it.
        has_free_mean: False if its mean stays at `start`, because other parameters would make up for any change.
    """

    name: Identifier
    about: str
    domain: Literal["real", "positive", "rate"] = "real"
    start: FiniteFloat = 0.0
    width: float | None = Field(None, gt=0)
    can_vary: bool = True
    has_free_mean: bool = True

    @model_validator(mode="after")
    def _starts_in_its_domain(self) -> Self:
        if (self.domain != "real" and self.start <= 0) or (
            self.domain == "rate" and self.start >= 1
        ):
            raise ValueError(f"{self.name} needs a start inside the domain {self.domain!r}")
        return self

    @property
    def link(self) -> LinkFunction:
        return LINKS[self.domain]

    @property
    def prior_mean(self) -> float:
        return float(self.link.to_link(self.start))

    @property
    def prior_sd(self) -> float:
        return self.width or self.link.width


class ComponentInput(_Declaration):
    """A number from the log, which the code reads as `NAME`.

    Attributes:
        expression: Python, in `kind`, `offered` and `state`, or for a result in `result`.
        per: For `option`, the expression gives a list in the order of `offered`.
        column: For a result, the column that it comes from.
    """

    name: Identifier
    expression: str
    per: Literal["option", "decision", "result"] = "decision"
    column: str = ""

    @model_validator(mode="after")
    def _names_its_result(self) -> Self:
        if self.per == "result" and not self.column:
            raise ValueError(f"{self.name} is a result, so it needs a column")
        return self


class Component(_Declaration):
    """What a component is, what it needs, and its code for each stage of a decision.

    Attributes:
        memories: Arrays with a row for each option, and the code for the value that each row starts at.
        keys: An expression that lists what each option on offer is remembered under, if not its own name.
        brings_needs: Whether it may be added along with a component that it needs, which may be of no use alone.
        provides: Words by which another component's `needs` can ask for it. Its name is always one.
        simpler: The name of a component with fewer parameters, which can nearly stand in for it.
        tried: When it is fitted in full. A score test can tell whether it is `promising` only if it does nothing
            with its parameters at their starts. If it does something, it is fitted `always`, or `last`, when
            nothing else helps. That suits one so flexible that it could win early by mimicking several others.
    """

    name: str = Field(min_length=1)
    about: str
    citation: str = ""
    equation: str = ""
    parameters: tuple[ComponentParameter, ...] = ()
    inputs: tuple[ComponentInput, ...] = ()
    memories: dict[Identifier, str] = {}
    keys: str = ""
    needs: tuple[str, ...] = ()
    brings_needs: bool = False
    provides: tuple[str, ...] = ()
    simpler: str = ""
    tried: Literal["if promising", "always", "last"] = "if promising"

    start: str = ""  # once, as a session begins
    perceive: str = ""  # transforms attributes
    weigh: str = ""  # adds to `weight`
    scale: str = ""  # multiplies `weight`
    mix: str = ""  # mixes the choice probabilities with others
    after_choice: str = ""  # runs after every choice
    appraise: str = ""  # transforms `reward`, after a choice that had a result
    compare: str = ""  # sets or changes `error` and `rate`
    update: str = ""  # learns from them

    @property
    def provided(self) -> set[str]:
        words = {self.name, *self.provides}
        if self.memories:
            words.add("memory")
        return words

    def excludes(self, other: "Component") -> bool:
        """Whether one model cannot hold both, since they are two ways to do one thing."""
        shared = {one.name for one in self.parameters} & {one.name for one in other.parameters}
        return bool(shared or (self.keys and other.keys))
