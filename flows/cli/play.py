"""The `play` command."""

import contextlib
import time
from pathlib import Path
from typing import Any

import click

from flows.cli.options import (
    Count,
    job_from,
    preset_option,
    seed_option,
    workers_option,
    workspace_option,
)
from infra.errors import PlaytellError
from infra.files import read_text
from infra.progress import note

_MAX_CONSENT_BYTES = 100_000


@click.command()
@click.option("--study", is_flag=True, help="Run the human study instead of free play.")
@click.option(
    "--consent", type=click.Path(dir_okay=False, path_type=Path), help="Its consent text."
)
@click.option(
    "--watch", metavar="SESSION", help="Only show this stored session, whoever played it."
)
@click.option(
    "--seconds", type=Count(3, 300), metavar="S", help="Cut every level short, for a trial."
)
@click.option(
    "--port", type=Count(0, 65535), metavar="N", default=8765, help="0 for any. [default: 8765]"
)
@click.option(
    "--host", metavar="ADDRESS", default="127.0.0.1", help="Beyond loopback, a token is required."
)
@click.option(
    "--token",
    envvar="PLAYTELL_TOKEN",
    metavar="TEXT",
    help="[default: $PLAYTELL_TOKEN, else random]",
)
@click.option(
    "--allow-host", "hosts", metavar="NAME", multiple=True, help="A name that it is reached by."
)
@preset_option
@seed_option
@workers_option
@workspace_option
def play(
    study: bool, consent: Path | None, preset: str, seed: int, workers: int | None, **hosting_options: Any
) -> None:
    """Play in a browser, see what was read from your play, and get a level made for you.

    Example: playtell play

    Example: playtell play --study --consent consent.txt
    """
    if consent and not study:
        raise PlaytellError("--consent goes with --study.")
    text = read_text(consent, "consent file", _MAX_CONSENT_BYTES).strip() if consent else None
    if text == "":
        raise PlaytellError(f"The consent file {consent} is empty.")
    from adaptation.shooter.live.questions import CONSENT
    from adaptation.shooter.live.hosting import HostingOptions, hosting

    hosting_options["consent"] = (text or CONSENT) if study else None
    with hosting(job_from(workers, preset=preset, seed=seed), HostingOptions(**hosting_options), click.echo) as server:
        note("Ready. Open the address above, and press Ctrl-C to stop.")
        with contextlib.suppress(KeyboardInterrupt):
            while server.is_alive():
                time.sleep(0.5)
