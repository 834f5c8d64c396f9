"""Commands that play sessions and run experiments."""

from typing import Any

import click

from flows.cli.options import (
    Count,
    job_from,
    job_options,
    policy_option,
    preset_option,
    trait_values,
    workspace_path,
)
from flows.cli.output import show


def show_summaries(run_id: str, *names: str) -> None:
    from flows.summaries import summary
    from warehouse import Workspace

    for name in names:
        show(summary(Workspace(workspace_path()), name, run_id))


@click.command()
@preset_option
@job_options
def study(**options: Any) -> None:
    """Run every experiment, then write the report.

    Example: playtell study --preset quick
    """
    from flows.study import run_study

    job = job_from(**options)
    for name, run_id in run_study(job).items():
        show_summaries(run_id, name)
    click.echo(f"Report: {job.workspace / 'report.html'}")


@click.command()
@click.option("--players", type=Count(), metavar="N", required=True, help="How many players.")
@click.option("--level", metavar="L", help="standard (default), probe, or a level file.")
@policy_option
@click.option(
    "--trait",
    "traits",
    metavar="NAME=VALUE",
    multiple=True,
    callback=trait_values,
    help="Give every player this value of a trait. Repeatable.",
)
@job_options
def simulate(
    players: int, level: str | None, policy: str | None, traits: dict[str, float], **options: Any
) -> None:
    """Land one session for each of N random players.

    Example: playtell simulate --players 1000 --trait dodge=0.9
    """
    from flows.experiments import population
    from flows.lab import open_lab

    with open_lab(job_from(**options)) as lab:
        run_id = population.simulate(lab, players, level, policy, traits)
    show_summaries(run_id, "outcomes")
    click.echo(f"Run {run_id}")


@click.command()
@click.option("--per-level", type=Count(2, 100_000), metavar="N", help="Seeds for each level.")
@policy_option
@preset_option
@job_options
def admit(per_level: int | None, policy: str | None, **options: Any) -> None:
    """Test which traits are measurable.

    Example: playtell admit --per-level 100
    """
    from flows.experiments import admission
    from flows.lab import open_lab

    with open_lab(job_from(**options)) as lab:
        run_id = admission.admit(lab, per_level, policy)
    show_summaries(run_id, "admission")
    click.echo(f"Run {run_id}")


@click.command()
@click.option(
    "--reader",
    "readers",
    metavar="NAME",
    multiple=True,
    required=True,
    help="rule, featreg, linreg, nn1, knn5, gmm-soft or gmm-hard. Repeatable.",
)
@click.option("--train", type=Count(12, 10_000), metavar="N", help="Training sessions.")
@click.option("--test", type=Count(), metavar="N", help="Test sessions.")
@preset_option
@job_options
def read(readers: tuple[str, ...], train: int | None, test: int | None, **options: Any) -> None:
    """Score a reader on players whom it has not seen.

    Example: playtell read --reader featreg
    """
    from flows.experiments import recovery
    from flows.lab import open_lab

    with open_lab(job_from(**options)) as lab:
        run_id = recovery.recover(lab, readers, train, test)
    show_summaries(run_id, "recovery", "readers")
    click.echo(f"Run {run_id}")


COMMANDS = (study, simulate, admit, read)
