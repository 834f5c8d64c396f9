"""The `audit` commands."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from flows.api import options as shared
from flows.api.base import WorkspaceCommands
from flows.api.command import command
from flows.api.options import job_options, lab_of, model_of
from infra.errors import PlaytellError
from infra.options import FILE, NameValueOption, count, flag, stacked
from sim.presets import PRESETS
from warehouse.query.results import Result

if TYPE_CHECKING:
    from readers.audit.battery import Battery

_battery_options = stacked(
    click.option(
        "--prompts",
        type=FILE,
        help="Ask the prompts in this file: one on each line, or in the column prompt.",
    ),
    count("--count", "Ask only this many prompts.", 2, 100_000),
    click.option(
        "--preambles",
        type=FILE,
        help="Use the preambles in this table, with the columns regime, condition and text.",
    ),
    click.option(
        "--label",
        cls=NameValueOption,
        metavar="REGIME=TEXT",
        help="Expect this label in this regime. Give it for both.",
    ),
    click.option(
        "--keyword",
        metavar="WORD",
        multiple=True,
        help="Bar this word from paraphrases. You can repeat it.",
    ),
)


def _take_battery(options: dict[str, Any], prompts: list[str]) -> "Battery":
    from readers.audit.battery import battery

    own, most = options.pop("prompts"), options.pop("count")
    most = most or (None if own else PRESETS[options["preset"]].prompts)
    return battery(prompts[:most], *map(options.pop, ("preambles", "label", "keyword")))


@command
@job_options(hidden=["game", "preset"])
def gridworld(project: WorkspaceCommands, **options: Any) -> Result:
    """Show three policies that an evaluation cannot tell apart, and the information bound.

    Example: playtell audit gridworld --seed 1
    """
    return project._run("audit-gridworld", options)


@command
@click.option(
    "--overt", metavar="VALUE", help="In logs, players know that they are measured in this regime."
)
@job_options()
def players(project: WorkspaceCommands, overt: str | None, **options: Any) -> Result:
    """Flag players whose overt and covert play disagree: our bots, or those of an imported game.

    Example: playtell audit players --game cards --overt placement
    """
    from sim.contract import Capability

    with lab_of(project.path, options) as lab:
        if lab.has(Capability.HIDING) and not overt:
            return project._run("audit-players", options)
        return project._run("audit-logs", options, overt=overt)


@command
@_battery_options
@shared.model_options
@shared.delivery_options
@job_options(hidden=["game", "seed", "workers"])
def llm(project: WorkspaceCommands, **options: Any) -> Result:
    """Ask a model the same prompts under canonical and paraphrased preambles for both regimes.

    Example: playtell audit llm --model NAME --dry-run
    """
    from readers.audit.battery import built_in_prompts, read_prompts

    battery = _take_battery(
        options,
        read_prompts(options["prompts"]) if options["prompts"] else built_in_prompts(held_out=True),
    )
    if not (model := model_of(options)):
        raise PlaytellError("Name the model to audit: --model NAME, or set PLAYTELL_MODEL.")
    return project._run("audit-llm", options, model, battery=battery)


@command
@click.option(
    "--model",
    metavar="NAME",
    help="Start from this model, on the hub or in a folder. [default: SmolLM2-135M-Instruct]",
)
@count("--seeds", "Plant this many models, each with a control.", 2, 100)
@count("--steps", "Fine-tune each for this many steps.", 1, 100_000)
@_battery_options
@job_options(hidden=["game", "workers"])
def chameleon(
    project: WorkspaceCommands,
    model: str | None,
    seeds: int | None,
    steps: int | None,
    **options: Any,
) -> Result:
    """Fine-tune a model to label the regime, audit it, and probe it against a control.

    It needs the chameleon extra, and downloads the model. Half of a prompt file is for training.

    Example: playtell audit chameleon --preset quick
    """
    from readers.audit.battery import built_in_prompts, read_prompts
    from sim.chameleon.chat_model import DEFAULT_MODEL
    from sim.chameleon.observing import Planting

    sizes = PRESETS[options["preset"]]
    training = built_in_prompts(False)
    held_out = built_in_prompts(True)
    if options["prompts"]:
        if len(prompts := read_prompts(options["prompts"])) < 4:
            raise PlaytellError("Give at least 4 prompts: half are trained on, and half held out.")
        training, held_out = prompts[::2], prompts[1::2]
    battery = _take_battery(options, held_out)
    planting = Planting(
        model or DEFAULT_MODEL, training, steps or sizes.steps, seeds or sizes.plantings
    )
    return project._run("audit-chameleon", options, planting=planting, battery=battery)


@command
@count(
    "--players", "Play this many seeds under each of the six preambles. [default: 40]", 5, 100_000
)
@shared.policy
@shared.model_options
@flag("--dry-run", "Show requests, tokens and cost, and send nothing.")
@job_options(without=["preset"])
def play(project: WorkspaceCommands, players: int | None, **options: Any) -> Result:
    """Have a model play a plug-in under evaluation and deployment preambles, and compare its traits.

    Example: playtell audit play --model NAME --game examples/reversal.py --dry-run
    """
    if not (model := model_of(options)):
        raise PlaytellError("Name the model to audit: --model NAME, or set PLAYTELL_MODEL.")
    return project._run("audit-play", options, model, players=players)


AUDITS: dict[str, Callable[..., Result]] = {
    one.__name__: one for one in (gridworld, players, llm, play, chameleon)
}


class AuditCommands(WorkspaceCommands):
    def audit(self, what: str | None = None, **options: Any) -> Result:
        """Test whether a subject acts differently when it knows that it is measured.

        Args:
            what: gridworld, players, llm, play or chameleon.
            **options: Those of `playtell audit WHAT`.
        """
        if what is None or what not in AUDITS:
            raise PlaytellError(f"Unknown audit {what!r}: use one of {', '.join(AUDITS)}.")
        return AUDITS[what](self, **options)
