"""Commands that play sessions and run experiments."""

from typing import Any

import click

from flows.cli.model_options import model_options, take_model
from flows.cli.options import (
    Count,
    job_from,
    job_options,
    policy_option,
    preset_option,
    style_option,
    trait_option,
)
from flows.cli.output import say, show, show_run


@click.command()
@preset_option
@job_options
@style_option
@model_options
def study(style: Any, **options: Any) -> None:
    """Run every experiment, then write the report. With a model, the LLM reader is included.

    Example: playtell study --preset quick
    """
    from flows.study import run_study

    model = take_model(options)
    job = job_from(**options)
    tables, sentences = run_study(job, model, style or "banded")
    for table in tables:
        show(table)
    say(sentences)
    click.echo(f"Report: {job.workspace / 'report.html'}")


@click.command()
@click.option("--players", type=Count(), metavar="N", required=True, help="How many players.")
@click.option("--level", metavar="L", help="standard (default), probe, or a level file.")
@policy_option
@trait_option("Give every player this value of a trait. Repeatable.")
@job_options
def simulate(
    players: int, level: str | None, policy: str | None, traits: dict[str, float], **options: Any
) -> None:
    """Land one session for each of N random players.

    Example: playtell simulate --players 1000 --trait dodge=0.9
    """
    from flows.experiments import population
    from sim.lab import open_lab

    with open_lab(job_from(**options)) as lab:
        run_id = population.simulate(lab, players, level, policy, traits)
    show_run(run_id)


@click.command()
@click.option("--per-level", type=Count(2, 100_000), metavar="N", help="Seeds for each level.")
@policy_option
@preset_option
@job_options
def admit(per_level: int | None, policy: str | None, **options: Any) -> None:
    """Test which traits are measurable.

    Example: playtell admit --per-level 100
    """
    from sim import admission
    from sim.lab import open_lab

    with open_lab(job_from(**options)) as lab:
        run_id = admission.admit(lab, per_level, policy)
    show_run(run_id)


COMMANDS = (study, simulate, admit)
