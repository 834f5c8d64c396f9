"""The `playtell` command. Each command calls the method of `Project` that has its name."""

import inspect
import json
import os
import signal
import sys
from collections.abc import Callable
from typing import Any, NoReturn

import click

from flows.api.audits import AUDITS
from flows.api.project import Project
from infra.errors import PlaytellError
from infra.garbage_collection import collect_seldom
from warehouse.query.printing import FORMATS, write_query
from warehouse.query.results import SHOWN_ROWS


def _remember(context: click.Context, _option: click.Parameter, folder: str | None) -> None:
    if folder is not None:
        context.meta["workspace"] = folder


_WORKSPACE = click.Option(
    ["--workspace"],
    metavar="DIR",
    expose_value=False,
    callback=_remember,
    help="Work in this folder. [default: $PLAYTELL_WORKSPACE, else ./playtell-data]",
)
_FORMAT = click.Option(
    ["--format"],
    type=click.Choice(list(FORMATS)),
    default="table",
    show_default=True,
    help=f"Print in this format. A table rounds its numbers and stops at {SHOWN_ROWS:,} rows.",
)


def _print(result: object) -> None:
    if result is None:
        return
    text = json.dumps(result, indent=1) if isinstance(result, dict) else str(result)
    if text:
        click.echo(text)


def _command(
    name: str, method: Any, instead: Callable[..., None] | None = None, *more: click.Option
) -> click.Command:
    """Build a method's command. `instead` is called in its place, and `more` are further options."""

    def call(**options: object) -> None:
        project = Project(click.get_current_context().meta.get("workspace"))
        _print((instead or method)(project, **options))

    return click.Command(
        name, callback=call, params=[*method.options, *more, _WORKSPACE], help=method.help
    )


def _sql(project: Project, query: str, format: str) -> None:
    """Print rows as they come, where the method would hold them all in memory."""
    write_query(project._existing(), query, format)


playtell = click.Group(
    "playtell",
    [
        *(
            _command(name.removesuffix("_logs"), method)
            for name, method in inspect.getmembers(
                Project, lambda member: hasattr(member, "options")
            )
        ),
        _command("sql", Project.sql, _sql, _FORMAT),
        click.Group(
            "audit",
            [_command(name, audit) for name, audit in AUDITS.items()],
            help=f"{str(Project.audit.__doc__).splitlines()[0]}\n\nExample: playtell audit gridworld",
        ),
    ],
    params=[_WORKSPACE],
    help="Find out what behaviour really reveals about a player. Start with `playtell study`.",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
click.version_option(package_name="playtell")(playtell)


def _fail(message: str, status: int) -> NoReturn:
    click.echo(message, err=True)
    sys.exit(status)


def main() -> None:
    collect_seldom()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        playtell.main(prog_name="playtell", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        _fail(error.format_message(), error.exit_code)
    except click.ClickException as error:
        _fail(f"playtell: {error.format_message()}", error.exit_code)
    except PlaytellError as error:
        _fail(f"playtell: {error}", 1)
    except click.Abort:
        _fail(
            "playtell: interrupted. What has been stored is kept, and the same command resumes.",
            130,
        )
    finally:
        try:
            sys.stdout.flush()
        except BrokenPipeError:  # the reader, such as `head`, has seen enough
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
