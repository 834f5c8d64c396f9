"""Making a method and its command take the same options, checked in the same way."""

import dataclasses
import functools
import inspect
from collections.abc import Callable, Collection, Mapping
from inspect import Parameter
from typing import Any, TypeVar

import click

from infra.errors import NothingSent, PlaytellError
from infra.options import NameValueOption
from warehouse.query.results import Result, Table

R = TypeVar("R")


def _default(option: click.Parameter) -> str | int | float | None:
    return option.default if isinstance(option.default, str | int | float) else None


def _is_flat_collection(value: object) -> bool:
    """Whether it is a list, a set or an array of one dimension, and not text, a mapping or a table."""
    if not isinstance(value, Collection) or isinstance(value, str | Mapping):
        return False
    return len(getattr(value, "shape", ())) < 2


def _checked(option: click.Parameter, value: Any) -> Any:
    """Convert and check a value from Python, as click does one from the command line."""
    takes_several = option.multiple or option.nargs == -1
    if _is_flat_collection(value):
        # `item` turns a NumPy scalar into a Python one.
        value = [one.item() if hasattr(one, "item") else one for one in value]
    if value is None:
        value = _default(option)
    if value is None:
        if option.required:
            raise PlaytellError(f"Give {option.name}.")
        if not takes_several:
            return None
        value = ()
    containers = (Mapping, list, tuple) if isinstance(option, NameValueOption) else (list, tuple)
    if takes_several and not isinstance(value, containers):
        value = [value]
    try:
        return option.type_cast_value(click.Context(click.Command("playtell")), value)
    except (click.BadParameter, TypeError, AttributeError) as error:
        cause = (
            error.message if isinstance(error, click.BadParameter) else f"it cannot be {value!r}."
        )
        raise PlaytellError(f"Invalid value for {option.name}: {cause}") from None


def _signature(options: list[click.Parameter]) -> inspect.Signature:
    """Make the signature that users see: the command's arguments, and then its options as keywords."""
    parameters = [Parameter("self", Parameter.POSITIONAL_ONLY)]
    for option in sorted(options, key=lambda option: isinstance(option, click.Option)):
        is_keyword = isinstance(option, click.Option)
        kind = Parameter.KEYWORD_ONLY if is_keyword else Parameter.POSITIONAL_OR_KEYWORD
        default = Parameter.empty if option.required else _default(option)
        parameters.append(Parameter(str(option.name), kind, default=default))
    return inspect.Signature(parameters)


def _grouped(method: Callable[..., object], values: Mapping[str, object]) -> dict[str, object]:
    """Gather options into the dataclasses with which the method's parameters are annotated.

    An option that has a plain parameter of its own goes there, even if a dataclass has such a field.
    """
    parameters = inspect.signature(method).parameters
    groups = {
        name: parameter.annotation
        for name, parameter in parameters.items()
        if isinstance(parameter.annotation, type) and dataclasses.is_dataclass(parameter.annotation)
    }
    plain = parameters.keys() - groups.keys()
    ungrouped, gathered = dict(values), {}
    for name, group in groups.items():
        members = {field.name for field in dataclasses.fields(group)} & (values.keys() - plain)
        gathered[name] = group(**{member: ungrouped.pop(member) for member in members})
    return ungrouped | gathered


def _docstring(about: str, options: list[click.Parameter]) -> str:
    """Write the command's help for Python: without its shell examples, and with its options."""
    description = about.partition("\n\nExample: ")[0]
    lines = [f"    {one.name}: {one.help}" for one in options if isinstance(one, click.Option)]
    return "\n".join([description, "", "Args:", *lines]) if lines else description


def command(method: Callable[..., R]) -> Callable[..., R]:
    """Turn a method whose arguments are declared with `click.option` into a command.

    Callers give each option as a keyword. The method receives them checked, and those that belong
    together as one value, such as `JobArguments`. The result has the attributes `options` and
    `help`, from which `flows.cli` builds the command line.
    """
    options: list[click.Parameter] = vars(method).pop("__click_params__", [])[::-1]
    signature, about = _signature(options), inspect.cleandoc(method.__doc__ or "")

    @functools.wraps(method)
    def call(self: Any, /, *arguments: Any, **keywords: Any) -> Any:
        try:
            given = signature.bind(self, *arguments, **keywords).arguments
        except TypeError as error:
            known = ", ".join(list(signature.parameters)[1:]) or "nothing"
            raise PlaytellError(f"{method.__name__}: {error}. It takes {known}.") from None
        values = {
            str(option.name): _checked(option, given.get(str(option.name))) for option in options
        }
        try:
            return method(self, **_grouped(method, values))
        except NothingSent as found:
            return Result(Table(found.rows), *found.sentences)

    call.__doc__ = _docstring(about, options)
    vars(call).update(options=options, help=about, __signature__=signature)
    return call
