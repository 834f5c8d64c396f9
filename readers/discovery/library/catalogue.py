"""All the components that suit one log."""

from collections.abc import Sequence

from pydantic import TypeAdapter, ValidationError

from infra.errors import PlaytellError, first_problem
from readers.discovery.library import context, habit, learning, noise, preference
from readers.discovery.library.columns import LogContents
from readers.discovery.library.component import Component

_FAMILIES = (learning, habit, preference, context, noise)


def declared_components(declarations: object, file_name: str) -> list[Component]:
    """The components that a user's file declares as `COMPONENTS`, a list of dictionaries."""
    if not declarations:
        raise PlaytellError(f"{file_name} must define COMPONENTS, a list of dictionaries.")
    try:
        return TypeAdapter(list[Component]).validate_python(declarations)
    except ValidationError as error:
        raise PlaytellError(f"{file_name}, COMPONENTS: {first_problem(error)}.") from None


def library_for(log: LogContents, own: Sequence[Component] = ()) -> list[Component]:
    """In the order in which their code runs within a stage. One of `own` replaces a built-in one of its name."""
    built_in = [component for family in _FAMILIES for component in family.components(log)]
    return list({component.name: component for component in [*built_in, *own]}.values())
