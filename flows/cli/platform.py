"""Commands for schedules and scaling."""

from typing import Any

import click

from flows.cli.options import (
    Count,
    game_option,
    job_from,
    preset_option,
    seed_option,
    workers_option,
    workspace_option,
)
from flows.cli.output import show_run
from sim.presets import PRESETS


class Counts(Count):
    def convert(self, value: Any, param: Any, ctx: Any) -> Any:
        parts = value if isinstance(value, list) else str(value).split(",")
        return sorted({Count.convert(self, part, param, ctx) for part in parts})


@click.command()
@click.option(
    "--port",
    type=Count(0, 65535),
    metavar="N",
    default=4200,
    help="Of its own server. [default: 4200]",
)
@preset_option
@game_option
@workers_option
@workspace_option
def serve(port: int, **options: Any) -> None:
    """Run admission, reading, adaptation, the audit and compaction on the schedules in playtell.toml.

    It uses $PREFECT_API_URL, or else starts a Prefect server on loopback.

    Example: playtell serve --port 4201
    """
    from flows.orchestration import serving

    serving.serve(job_from(**options), port, click.echo)


def _counts(name: str, about: str, least: int = 1, most: int = 10_000_000) -> Any:
    return click.option(name, type=Counts(least, most), metavar="N,N", help=about)


@click.command()
@_counts("--workers", "Numbers of actors. [default: 1, 2, 4 ... up to all]", most=100_000)
@_counts("--players", "Sessions in each timed job.")
@_counts("--batch-size", "Sessions in each batch. [default: 50,250]", most=5000)
@_counts("--train", "Sizes of training set.", 12, 10_000)
@_counts("--seconds", "Lengths of session. [default: 15,30,60,130]", 2, 300)
@preset_option
@game_option
@seed_option
@workspace_option
def sweep(
    workers: Any, players: Any, batch_size: Any, train: Any, seconds: Any, **options: Any
) -> None:
    """Measure speed against workers, players and batch size, and accuracy against data.

    Options of only one of the two sweeps run that one alone. `playtell report` plots them.

    Example: playtell sweep --workers 1,2 --players 5000
    """
    from sim import scaling
    from sim.lab import open_lab

    timed, read, sizes = (
        workers or players or batch_size,
        train or seconds,
        PRESETS[options["preset"]],
    )
    with open_lab(job_from(workers and max(workers), **options)) as lab:
        if timed or not read:
            show_run(
                scaling.sweep_scale(
                    lab, workers, players or [sizes.test, 4 * sizes.test], batch_size or [50, 250]
                )
            )
        if read or not timed:
            usual = [max(sizes.train * share // 7, 12) for share in (1, 2, 7, 28)]
            show_run(
                scaling.sweep_data(lab, train or sorted(set(usual)), seconds or [15, 30, 60, 130])
            )


COMMANDS = (serve, sweep)
