"""Making a method and its command take the same options, checked in the same way."""

import functools
import inspect
from collections.abc import Callable, Collection, Mapping
from typing import Any, TypeVar

import click

from infra.errors import NothingSent, PlaytellError
from infra.options import NameValueOption
from warehouse.query.results import Result, Table

R = TypeVar("R")


def _default(option: click.Parameter) -> Any:
    return option.default if isinstance(option.default, str | int | float) else None


def _checked(option: click.Parameter, value: Any) -> Any:
    several = option.multiple or option.nargs == -1
    if (
        isinstance(value, Collection)
        and not isinstance(value, str | Mapping)
        and len(getattr(value, "shape", "")) < 2
    ):
        value = [
            item.item() if hasattr(item, "item") else item for item in value
        ]  # as from an array
    if value is None and (value := _default(option)) is None:
        if option.required:
            raise PlaytellError(f"Give {option.name}.")
        if not several:
            return None
        value = ()
    if several and not isinstance(
        value, (Mapping, list, tuple) if isinstance(option, NameValueOption) else (list, tuple)
    ):
        value = [value]
    try:
        return option.type_cast_value(click.Context(click.Command("playtell")), value)
    except (click.BadParameter, TypeError, AttributeError) as error:
        cause = (
            error.message if isinstance(error, click.BadParameter) else f"it cannot be {value!r}."
        )
        raise PlaytellError(f"Invalid value for {option.name}: {cause}") from None


def _signature(options: list[click.Parameter]) -> inspect.Signature:
    made, kinds = [inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)], inspect.Parameter
    for option in sorted(options, key=lambda option: isinstance(option, click.Option)):
        kind = (
            kinds.KEYWORD_ONLY if isinstance(option, click.Option) else kinds.POSITIONAL_OR_KEYWORD
        )
        made.append(
            kinds(
                str(option.name), kind, default=kinds.empty if option.required else _default(option)
            )
        )
    return inspect.Signature(made)


def command(method: Callable[..., R]) -> Callable[..., R]:
    """Decorates a method whose arguments are declared with `click.option`. It gains `options` and `help`."""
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
            return method(self, **values)
        except NothingSent as found:
            return Result(Table(found.rows), *found.sentences)

    listed = "".join(
        f"\n    {o.name}: {o.help}" for o in options if isinstance(o, click.Option) and not o.hidden
    )
    call.__doc__ = about.partition("\n\nExample: ")[0] + f"\n\nArgs:{listed}" * bool(listed)
    vars(call).update(options=options, help=about, __signature__=signature)
    return call
