"""The `playtell` command. Commands import what they need when they run, so that it starts fast."""

import os
import signal
import sys
from typing import NoReturn

import click

from flows.cli import (
    adapt,
    audit,
    experiments,
    logs,
    platform,
    play,
    profile,
    read,
    results,
    upkeep,
)
from flows.cli.options import remember_workspace
from infra.errors import PlaytellError


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="playtell")
@click.option(
    "--workspace",
    metavar="DIR",
    expose_value=False,
    callback=remember_workspace,
    help="The workspace folder. Every command takes this option too.",
)
def playtell() -> None:
    """Find out what behaviour really reveals about a player. Start with `playtell study`."""


for _command in (
    *experiments.COMMANDS,
    read.read,
    profile.profile,
    logs.import_,
    audit.audit,
    play.play,
    *upkeep.COMMANDS,
    *platform.COMMANDS,
    *adapt.COMMANDS,
    *results.COMMANDS,
):
    playtell.add_command(_command)


def _fail(message: str, status: int) -> NoReturn:
    click.echo(message, err=True)
    sys.exit(status)


def main() -> None:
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
        _fail("playtell: interrupted. What has landed is kept, and the same command resumes.", 130)
    finally:
        try:
            sys.stdout.flush()
        except BrokenPipeError:  # the reader, such as `head`, has seen enough
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
