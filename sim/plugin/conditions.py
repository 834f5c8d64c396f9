"""Traits that differ by a condition within a session, such as gain and loss trials.

Such a trait becomes one trait for each of the condition's values, as in `eta[gain]` and `eta[loss]`. The `Player` still
sees one array, `eta`. It is overwritten before each decision, so that what the `Player` has learnt carries on.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from infra.errors import PlaytellError
from warehouse.games.description import Trait, TraitCondition
from warehouse.query.decisions import column_key


def spelled(value: Any) -> str:
    """A condition's value as text. A log stores numbers, and yes or no, as floats."""
    return value if isinstance(value, str) else f"{float(value):.12g}"


def by_condition(trait: Trait, column: str, values: Sequence[Any]) -> list[Trait]:
    """A copy of the trait for each value. Only the first keeps its signature."""
    texts = [spelled(value) for value in values]
    if len(set(texts)) < max(len(texts), 2):
        raise PlaytellError(f"{column} needs two or more different values")
    copies: list[Trait] = []
    for text in texts:
        condition = TraitCondition(
            trait=trait.name, column=column, value=text, baseline=f"{trait.name}[{texts[0]}]"
        )
        changes = {
            "name": condition.name,
            "about": f"{trait.about}, where {column} is {text}".lstrip(", "),
            "signature": None if copies else trait.signature,
            "condition": condition,
        }
        copies.append(trait.model_copy(update=changes))
    return copies


class CurrentTraits:
    """The arrays that one `Player` is given, which follow the condition of each decision.

    Attributes:
        arrays: By the names that the plug-in declares.
    """

    def __init__(
        self, traits: Mapping[str, np.ndarray], conditions: Sequence[TraitCondition]
    ) -> None:
        self.arrays = {name: values.copy() for name, values in traits.items()}
        self._by_value: dict[tuple[str, str], dict[str, np.ndarray]] = {}
        for one in conditions:
            values = self.arrays.pop(one.name)
            self._by_value.setdefault((one.trait, one.column), {})[one.value] = values
            self.arrays.setdefault(one.trait, values.copy())
        self._has_begun = False

    def follow(self, state: Mapping[str, Any]) -> None:
        """A later decision that has no condition keeps that of the one before."""
        for (trait, column), by_value in self._by_value.items():
            value = state.get(column, state.get(column_key(column)))
            if value is None and self._has_begun:
                continue
            if value is None:
                raise PlaytellError(
                    f"has {trait} differ by {column}, which the decision lacks (a log gives it with --state)"
                )
            if spelled(value) not in by_value:
                raise PlaytellError(
                    f"has {trait} differ by {column}, and does not list its value {spelled(value)!r}"
                )
            self.arrays[trait][:] = by_value[spelled(value)]
        self._has_begun = True
