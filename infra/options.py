"""Types of option that are parsed alike from the command line and from Python."""

import contextlib
import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import click

from infra.buckets import is_in_bucket
from infra.disks import refuse_address

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


class LocalPath(click.Path):
    """A path on a disk. A URL is refused."""

    def __init__(self, dir_okay: bool = True) -> None:
        super().__init__(dir_okay=dir_okay, path_type=Path)

    def convert(self, value: Any, param: Any, ctx: Any) -> Any:
        refuse_address(value)
        return super().convert(value, param, ctx)


class PathOrBucket(LocalPath):
    """A path on a disk, or else an address in S3, which stays as text."""

    def convert(self, value: Any, param: Any, ctx: Any) -> Any:
        return value if is_in_bucket(value) else super().convert(value, param, ctx)


FILE = LocalPath(dir_okay=False)


class WholeNumber(click.IntRange):
    """An integer within a range."""

    name = "whole number"

    def __init__(self, least: int = 1, most: int = 10_000_000) -> None:
        super().__init__(least, most)

    def convert(self, value: Any, param: Any, ctx: Any) -> Any:
        try:
            return super().convert(str(value), param, ctx)  # type: ignore[arg-type]
        except click.BadParameter:
            self.fail(f"{value} is not a whole number from {self.min} to {self.max:,}.", param, ctx)


class WholeNumberList(WholeNumber):
    """Distinct integers in ascending order, given as a list or separated by commas."""

    def convert(self, value: Any, param: Any, ctx: Any) -> Any:
        parts = value if isinstance(value, list | tuple) else str(value).split(",")
        return sorted({WholeNumber.convert(self, part, param, ctx) for part in parts})


class NameValueOption(click.Option):
    """An option whose value is a dictionary. On the command line it is repeated, as NAME=VALUE."""

    def __init__(self, names: Any, parse: Callable[[str], Any] = str, **more: Any) -> None:
        super().__init__(names, multiple=True, **more)
        self._parse = parse

    def type_cast_value(self, ctx: click.Context, value: Any) -> Any:
        if isinstance(value, Mapping):
            return dict(value)
        values: dict[str, Any] = {}
        for pair in value if isinstance(value, list | tuple) else ():
            name, _, text = map(str.strip, pair.partition("="))
            if name in values:
                raise click.BadParameter(f"{name} is given twice.", ctx, self)
            with contextlib.suppress(ValueError):
                if name and text:
                    values[name] = self._parse(text)
                    continue
            raise click.BadParameter(f"{pair!r} is not {self.metavar}.", ctx, self)
        return values


def json_or_text(text: str) -> Any:
    """Parse a value as JSON, or keep it as text if it is not JSON."""
    try:
        value = json.loads(text)
        # Python parses NaN and Infinity, which are not JSON. Writing the value again rejects them.
        json.dumps(value, allow_nan=False)
    except ValueError:
        return text
    return value


def count(name: str, about: str, least: int = 1, most: int = 10_000_000, **more: Any) -> Decorator:
    return click.option(name, type=WholeNumber(least, most), metavar="N", help=about, **more)


def flag(name: str, about: str) -> Decorator:
    return click.option(name, is_flag=True, default=False, help=about)


def stacked(*options: Decorator) -> Decorator:
    """Combine several option decorators into one, which applies them as if written in that order."""

    def decorate(method: Callable[..., Any]) -> Callable[..., Any]:
        for option in reversed(options):
            method = option(method)
        return method

    return decorate
