"""Options that several commands share."""

import contextlib
import functools
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sim.presets import PRESETS
from infra import settings
from infra.errors import PlaytellError

if TYPE_CHECKING:
    from sim.lab import Job
    from warehouse import Workspace

Decorator = Callable[[Callable[..., None]], Callable[..., None]]

MAX_SESSIONS = 10_000_000


class Count(click.IntRange):
    name = "whole number"

    def __init__(self, least: int = 1, most: int = MAX_SESSIONS) -> None:
        super().__init__(least, most)

    def convert(self, value: Any, param: Any, ctx: Any) -> Any:
        try:
            return super().convert(value, param, ctx)
        except click.BadParameter:
            self.fail(f"{value} is not a whole number from {self.min} to {self.max:,}.", param, ctx)


def remember_workspace(context: click.Context, _option: click.Parameter, value: str | None) -> None:
    if value is not None:
        context.meta["workspace"] = value


workspace_option = click.option(
    "--workspace",
    metavar="DIR",
    expose_value=False,
    callback=remember_workspace,
    help="The workspace folder. [default: $PLAYTELL_WORKSPACE, else ./playtell-data]",
)
game_option = click.option(
    "--game",
    metavar="NAME|FILE.py",
    default="shooter",
    help="shooter (default), a simulator, or an imported game.",
)
preset_option = click.option(
    "--preset",
    type=click.Choice(list(PRESETS)),
    default="standard",
    show_default=True,
    help="Sample sizes.",
)
policy_option = click.option(
    "--policy",
    metavar="P",
    help="The bots: heuristic (default) or utility, or one of a plug-in's PLAYERS.",
)
style_option = click.option(
    "--style",
    type=click.Choice(["banded", "exact", "compact"]),
    help="Transcripts with named positions (default), with numbers, or short, for small contexts.",
)
seed_option = click.option(
    "--seed",
    type=Count(0, 2**63 - 1),
    metavar="S",
    default=0,
    help="Fixes every player. [default: 0]",
)
workers_option = click.option(
    "--workers", type=Count(1, 100_000), metavar="W", help="Ray actors. [default: one per CPU]"
)


def stacked(*options: Decorator) -> Decorator:
    return lambda command: functools.reduce(
        lambda made, option: option(made), reversed(options), command
    )


def job_options(command: Callable[..., None]) -> Callable[..., None]:
    """The options of every command that plays. Pass them on to `job_from`."""
    return game_option(seed_option(workers_option(workspace_option(command))))


def workspace_path() -> Path:
    return settings.workspace_path(click.get_current_context().meta.get("workspace"))


def job_from(workers: int | None, **options: Any) -> "Job":
    from sim.lab import Job

    return Job(workspace=workspace_path(), workers=settings.worker_count(workers), **options)


def existing_workspace() -> "Workspace":
    """The workspace, with its catalog mended if it has been moved and can be written."""
    from warehouse import Workspace
    from warehouse.storage.folder import Folder
    from warehouse.storage.publishing import is_current

    workspace = Workspace(workspace_path())
    if not is_current(Folder(workspace.path)):
        from warehouse.storage.landing import Writer

        with contextlib.suppress(PlaytellError):
            Writer(workspace.path)
    return workspace


def is_default(name: str) -> bool:
    source = click.get_current_context().get_parameter_source(name)
    return source is click.core.ParameterSource.DEFAULT


def pairs(_context: Any, option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    """A repeated NAME=VALUE option as a dictionary."""
    values: dict[str, str] = {}
    for pair in given:
        name, _, value = map(str.strip, pair.partition("="))
        if not (name and value):
            raise click.BadParameter(f"{pair!r} is not {option.metavar}.")
        if name in values:
            raise click.BadParameter(f"{name} is given twice.")
        values[name] = value
    return values


def trait_option(about: str) -> Decorator:
    def numbers(context: Any, option: click.Parameter, given: tuple[str, ...]) -> dict[str, float]:
        try:
            # Adding zero turns -0 into 0.
            return {name: float(text) + 0.0 for name, text in pairs(context, option, given).items()}
        except ValueError as error:
            raise click.BadParameter(f"{error}. Write it as in dodge=0.8.") from None

    return click.option(
        "--trait", "traits", metavar="NAME=VALUE", multiple=True, callback=numbers, help=about
    )
