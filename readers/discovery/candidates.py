"""A candidate model, and the changes that lead from one candidate to the next."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from readers.discovery.library.component import Component, ComponentInput, ComponentParameter

# Each parameter adds a dimension to every person's posterior, and a line to a file that should be short.
MOST_PARAMETERS = 22
OWN_NAMES = "offered"  # the keys of a model that remembers each option under its name


class Candidate(NamedTuple):
    """A model of choice. With no components, it chooses at random."""

    components: tuple[Component, ...] = ()
    constants: frozenset[str] = frozenset()  # the parameters that are held the same for everyone

    @property
    def names(self) -> list[str]:
        return [component.name for component in self.components]

    @property
    def parameters(self) -> list[ComponentParameter]:
        return [parameter for component in self.components for parameter in component.parameters]

    @property
    def parameter_names(self) -> list[str]:
        return [parameter.name for parameter in self.parameters]

    @property
    def traits(self) -> list[str]:
        """The parameters in which people may differ."""
        return [p.name for p in self.parameters if p.can_vary and p.name not in self.constants]

    @property
    def inputs(self) -> list[ComponentInput]:
        by_name = {one.name: one for component in self.components for one in component.inputs}
        return list(by_name.values())

    @property
    def result_columns(self) -> list[str]:
        return list(dict.fromkeys(one.column for one in self.inputs if one.per == "result"))

    @property
    def memories(self) -> dict[str, str]:
        return {name: start for one in self.components for name, start in one.memories.items()}

    @property
    def keys(self) -> str:
        return next((one.keys for one in self.components if one.keys), OWN_NAMES)

    def code(self, stages: Sequence[str]) -> list[tuple[Component, str]]:
        """Its components' code for those stages, in the order in which it runs."""
        pieces = [(one, getattr(one, stage)) for stage in stages for one in self.components]
        return [(component, code) for component, code in pieces if code]

    def lacks(self, component: Component) -> list[str]:
        """Those of the component's needs that no other component here meets."""
        others = [one for one in self.components if one.name != component.name]
        return [need for need in component.needs if not any(need in o.provided for o in others)]


class ModelChange(NamedTuple):
    """`target` names a component, or for `make constant` a parameter."""

    action: Literal["add", "remove", "simplify", "make constant"]
    target: str
    partner: str = ""  # for `add`, a component that the target needs, and that comes with it

    @property
    def words(self) -> str:
        return f"{self.target}, with {self.partner}" if self.partner else self.target


class ModelSpace:
    """The candidates that one library's components can make."""

    def __init__(self, library: Sequence[Component]) -> None:
        self.library = {component.name: component for component in library}
        self.size = len(self.library)  # the number of hypotheses that a search allows for

    def _made_of(self, names: Sequence[str], constants: frozenset[str]) -> Candidate:
        """Any component whose needs are not met is left out."""
        model = Candidate(tuple(one for name, one in self.library.items() if name in names))
        usable = [one.name for one in model.components if not model.lacks(one)]
        if len(usable) < len(model.components):
            return self._made_of(usable, constants)
        return model._replace(constants=constants.intersection(model.parameter_names))

    def changed(self, model: Candidate, change: ModelChange) -> Candidate:
        """The model is returned as it is if what the change would take away is already gone."""
        if change.action == "make constant":
            return self._made_of(model.names, model.constants | {change.target})
        if change.action != "add" and change.target not in model.names:
            return model
        if change.action == "add":
            new_names = [name for name in (change.partner, change.target) if name]
        elif change.action == "simplify":
            new_names = [self.library[change.target].simpler]
        else:
            new_names = []
        kept = [
            one.name
            for one in model.components
            if one.name != change.target
            and not any(one.excludes(self.library[name]) for name in new_names)
        ]
        return self._made_of(kept + new_names, model.constants)

    def _partners(self, model: Candidate, component: Component) -> list[str]:
        """What could be added along with the component. The empty name stands for nothing."""
        lacking = set(model.lacks(component))
        if not lacking:
            return [""]
        if not component.brings_needs:
            return []
        return [
            name
            for name, other in self.library.items()
            if lacking <= other.provided and not model.lacks(other)
        ]

    def additions(self, model: Candidate) -> Iterator[ModelChange]:
        for name, component in self.library.items():
            if name in model.names:
                continue
            for partner in self._partners(model, component):
                change = ModelChange("add", name, partner)
                larger = self.changed(model, change)
                if name not in larger.names or len(larger.parameters) > MOST_PARAMETERS:
                    continue
                # A new way of learning is not worth a full fit on any result but the one that is being learnt from.
                if component.tried != "last" or set(model.inputs) <= set(larger.inputs):
                    yield change

    def reductions(self, model: Candidate) -> Iterator[ModelChange]:
        for component in model.components:
            yield ModelChange("remove", component.name)
            if component.simpler in self.library and component.simpler not in model.names:
                yield ModelChange("simplify", component.name)
        for trait in model.traits:
            yield ModelChange("make constant", trait)

    def when_tried(self, addition: ModelChange) -> str:
        """As `Component.tried`. A component can have many partners, so no pair is always fitted."""
        when = self.library[addition.target].tried
        return "if promising" if addition.partner and when == "always" else when
