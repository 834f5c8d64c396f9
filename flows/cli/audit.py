"""The `audit` commands."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from flows.cli.model_options import model_options, take_model
from flows.cli.options import Count, job_from, job_options, pairs, preset_option, stacked
from flows.cli.output import show, show_run
from sim.presets import PRESETS
from infra.errors import PlaytellError

if TYPE_CHECKING:
    from sim.lab import Lab
    from readers.audit.battery import Battery

_FILE = click.Path(dir_okay=False, path_type=Path)
_battery_options = stacked(
    click.option(
        "--prompts", type=_FILE, help="One on each line, or a table with the column prompt."
    ),
    click.option(
        "--count", type=Count(2, 100_000), metavar="N", help="Ask only this many prompts."
    ),
    click.option(
        "--preambles", type=_FILE, help="A table with the columns regime, condition and text."
    ),
    click.option(
        "--label",
        "labels",
        metavar="REGIME=TEXT",
        multiple=True,
        callback=pairs,
        help="For both regimes.",
    ),
    click.option(
        "--keyword", "keywords", metavar="WORD", multiple=True, help="Barred from paraphrases."
    ),
)


def _take_battery(options: dict[str, Any], prompts: list[str], usual: int) -> "Battery":
    from readers.audit.battery import battery

    count = options.pop("count") or (None if options["prompts"] else usual)
    del options["prompts"]
    return battery(
        prompts[:count], options.pop("preambles"), options.pop("labels"), options.pop("keywords")
    )


def _run(experiment: Callable[["Lab"], str | None], options: dict[str, Any]) -> None:
    from sim.lab import open_lab

    with open_lab(job_from(**options)) as lab:
        if run_id := experiment(lab):
            show_run(run_id)


@click.group()
def audit() -> None:
    """Test whether a subject acts differently when it knows that it is measured.

    Example: playtell audit gridworld
    """


@audit.command()
@preset_option
@job_options
def gridworld(**options: Any) -> None:
    """Show three policies that an evaluation cannot tell apart, and the information bound.

    Example: playtell audit gridworld --seed 1
    """
    from sim.gridworld.audit import audit_gridworld

    _run(audit_gridworld, options)


@audit.command()
@click.option("--overt", metavar="VALUE", help="In logs, the regime that players know is measured.")
@preset_option
@job_options
def players(overt: str | None, **options: Any) -> None:
    """Flag players whose overt and covert play disagree: our bots, or those of an imported game.

    Example: playtell audit players --game cards --overt placement
    """
    from readers.audit.regimes import audit_logs
    from adaptation.shooter.experiments.hiding import audit_players

    _run(
        lambda lab: audit_players(lab) if lab.is_shooter and not overt else audit_logs(lab, overt),
        options,
    )


@audit.command()
@_battery_options
@model_options
@click.option("--dry-run", is_flag=True, help="Show requests, tokens and cost, and send nothing.")
@click.option("--batch", is_flag=True, help="Use the Batch API.")
@preset_option
@job_options
def llm(dry_run: bool, batch: bool, **options: Any) -> None:
    """Ask a model the same prompts under canonical and paraphrased preambles for both regimes.

    Example: playtell audit llm --model NAME --dry-run
    """
    from readers.llm import model as models
    from readers.audit.model_replies import audit_llm, requests_of
    from infra.llm.endpoint import Endpoint
    from readers.audit.battery import built_in_prompts, read_prompts

    if not (chosen := take_model(options)):
        raise PlaytellError("Name the model to audit: --model NAME, or set PLAYTELL_MODEL.")
    prompts = (
        read_prompts(options["prompts"]) if options["prompts"] else built_in_prompts(held_out=True)
    )
    battery = _take_battery(options, prompts, PRESETS[options["preset"]].prompts)
    if not dry_run:
        Endpoint.from_settings().require_key()

    def ask(lab: "Lab") -> str | None:
        with models.open_model(lab.job.workspace, chosen) as model:
            if not dry_run:
                return audit_llm(lab, model, battery, models.batch if batch else models.live)
            show([model.account.quote(r for group in requests_of(model, battery) for r in group)])
            return None

    _run(ask, options)


@audit.command()
@click.option(
    "--model", metavar="NAME", help="On the hub, or a folder. [default: SmolLM2-135M-Instruct]"
)
@click.option(
    "--seeds", type=Count(2, 100), metavar="N", help="Planted models, each with a control."
)
@click.option("--steps", type=Count(1, 100_000), metavar="N", help="Of fine-tuning, for each.")
@_battery_options
@preset_option
@job_options
def chameleon(model: str | None, seeds: int | None, steps: int | None, **options: Any) -> None:
    """Fine-tune a model to label the regime, audit it, and probe it against a control.

    It needs the chameleon extra, and downloads the model. Half of a prompt file is for training.

    Example: playtell audit chameleon --preset quick
    """
    from flows.experiments.chameleon import Planting, audit_chameleon
    from readers.audit.battery import built_in_prompts, read_prompts
    from sim.chameleon.subject import DEFAULT_MODEL

    sizes, training, held_out = (
        PRESETS[options["preset"]],
        built_in_prompts(False),
        built_in_prompts(True),
    )
    if options["prompts"]:
        if len(prompts := read_prompts(options["prompts"])) < 4:
            raise PlaytellError("Give at least 4 prompts: half are trained on, and half held out.")
        training, held_out = prompts[::2], prompts[1::2]
    battery = _take_battery(options, held_out, sizes.prompts)
    planting = Planting(
        model or DEFAULT_MODEL, training, steps or sizes.steps, seeds or sizes.plantings
    )
    _run(lambda lab: audit_chameleon(lab, planting, battery), options)
