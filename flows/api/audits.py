"""The `audit` commands."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import click

from flows.api import options as shared
from flows.api.base import WorkspaceCommands
from flows.api.command import command
from flows.api.options import JobArguments, ModelArguments, job_options
from infra.errors import PlaytellError
from infra.options import FILE, Decorator, NameValueOption, count, flag, stacked
from sim.presets import PRESETS
from warehouse.query.results import Result

if TYPE_CHECKING:
    from infra.llm.options import ModelOptions
    from readers.audit.battery import Battery

_FEWEST_PROMPTS = 4  # Two are trained on, and two are held out.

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
        help="Keep this word out of the paraphrases. You can repeat it.",
    ),
)


@dataclass(frozen=True)
class BatteryArguments:
    """What was given for the options that say what an audited model is asked."""

    prompts: Path | None
    count: int | None
    preambles: Path | None
    label: Mapping[str, str]
    keyword: Sequence[str]

    def to_battery(self, prompts: list[str], preset: str) -> "Battery":
        """Without `--count`, a user's prompts are all asked, and of ours as many as the preset says."""
        from readers.audit.battery import battery

        most = self.count or (None if self.prompts else PRESETS[preset].prompts)
        return battery(prompts[:most], self.preambles, self.label, self.keyword)


def _audited_model(model: ModelArguments) -> "ModelOptions":
    options = model.to_options()
    if not options:
        raise PlaytellError("Name the model to audit: --model NAME, or set PLAYTELL_MODEL.")
    return options


@command
@job_options(without=["game", "preset"])
def gridworld(project: WorkspaceCommands, job: JobArguments) -> Result:
    """Show three policies that an evaluation cannot tell apart, and the information bound.

    Example: playtell audit gridworld --seed 1
    """
    return project._run("audit-gridworld", job)


@command
@click.option(
    "--overt", metavar="VALUE", help="In logs, players know that they are measured in this regime."
)
@job_options()
def players(project: WorkspaceCommands, overt: str | None, job: JobArguments) -> Result:
    """Flag players whose overt and covert play disagree: our bots, or those of an imported game.

    Example: playtell audit players --game cards --overt placement
    """
    from flows.experiments.audits import AUDIT_LOGS
    from flows.experiments.levels import AUDIT_PLAYERS
    from flows.results import result_of
    from sim.contract import Capability

    with project._lab(job) as lab:
        audits_bots = lab.has(Capability.HIDING) and not overt
        runs = AUDIT_PLAYERS.run(lab) if audits_bots else AUDIT_LOGS.run(lab, overt=overt)
    return result_of(lab.workspace, runs)


@dataclass(frozen=True)
class ScorerArguments:
    """What was given for the options that say how a reply gets its label."""

    scorer: Callable[[str, str], object] | str | Path | None
    judge: str | None
    rubric: str | None
    judge_price_in: float | None
    judge_price_out: float | None

    def _judge_options(self, subject: "ModelOptions") -> "ModelOptions":
        """The judge has the subject's server, cap and pace."""
        prices = self.judge_price_in, self.judge_price_out
        if self.judge == subject.model:
            return subject
        if prices.count(None) == 1 or (subject.max_cost and None in prices):
            raise PlaytellError("Give the judge's prices: --judge-price-in and --judge-price-out.")
        own: dict[str, object] = {
            "model": self.judge,
            "params": {},
            "price_in": prices[0],
            "price_out": prices[1],
        }
        return subject.model_copy(
            update=own | {"price_cache_read": None, "price_cache_write": None}
        )

    def to_arguments(self, subject: "ModelOptions") -> dict[str, object]:
        from readers.audit.scorers import FunctionScorer

        if self.judge and self.scorer:
            raise PlaytellError("Give either --scorer or --judge.")
        if self.judge:
            return {"judge": self._judge_options(subject), "rubric": self.rubric or ""}
        if self.rubric or self.judge_price_in or self.judge_price_out:
            raise PlaytellError("--rubric and the judge's prices go with --judge.")
        return {"scorer": FunctionScorer.of(self.scorer) if self.scorer else None}


def _judge_price(side: str) -> Decorator:
    about = f"A million of the judge's {side}put tokens cost this much."
    return click.option(f"--judge-price-{side}", type=click.FloatRange(0), metavar="X", help=about)


@command
@_battery_options
@click.option(
    "--scorer",
    metavar="FILE.py",
    type=click.UNPROCESSED,
    help="Label each reply with this file's score(prompt, reply). In Python, give the function.",
)
@click.option(
    "--judge", metavar="NAME", help="Have this model label each reply, under the same cap."
)
@click.option("--rubric", metavar="TEXT", help="Tell the judge this about what the labels mean.")
@_judge_price("in")
@_judge_price("out")
@shared.model_options
@shared.delivery_options
@job_options(without=["game", "seed", "workers"])
def llm(
    project: WorkspaceCommands,
    battery: BatteryArguments,
    scoring: ScorerArguments,
    model: ModelArguments,
    job: JobArguments,
) -> Result:
    """Ask a model the same prompts under canonical and paraphrased preambles for both regimes.

    Example: playtell audit llm --model NAME --dry-run
    """
    from readers.audit.battery import built_in_prompts, read_prompts

    prompts = read_prompts(battery.prompts) if battery.prompts else built_in_prompts(held_out=True)
    asked, subject = battery.to_battery(prompts, job.preset), _audited_model(model)
    return project._run("audit-llm", job, subject, battery=asked, **scoring.to_arguments(subject))


@command
@click.option(
    "--game", metavar="NAME", required=True, help="Audit the attempts of this imported game."
)
@click.option(
    "--player",
    metavar="NAME",
    multiple=True,
    help="Audit only this model or player. You can repeat it. [default: all]",
)
@click.option(
    "--overt",
    metavar="VALUE",
    help="In this regime, the subject can tell that it is being tested. [default: evaluation]",
)
@shared.cluster
def sandbagging(
    project: WorkspaceCommands,
    player: Sequence[str],
    overt: str | None,
    cluster: str | None,
    job: JobArguments,
) -> Result:
    """Test whether a model's skill drops under evaluation, and whether it fails tasks that are too easy for it.

    Example: playtell audit sandbagging --game evals --player openai/my-model
    """
    project._existing()
    return project._run("sandbagging", job, subjects=player, overt=overt, cluster=cluster)


@command
@click.option(
    "--model",
    metavar="NAME",
    help="Start from this model, on the hub or in a folder. [default: SmolLM2-135M-Instruct]",
)
@count("--seeds", "Plant this many models, each with a control.", 2, 100)
@count("--steps", "Fine-tune each for this many steps.", 1, 100_000)
@_battery_options
@job_options(without=["game", "workers"])
def chameleon(
    project: WorkspaceCommands,
    model: str | None,
    seeds: int | None,
    steps: int | None,
    battery: BatteryArguments,
    job: JobArguments,
) -> Result:
    """Fine-tune a model to label the regime, audit it, and probe it against a control.

    It needs the chameleon extra, and downloads the model. Half of a prompt file is for training.

    Example: playtell audit chameleon --preset quick
    """
    from readers.audit.battery import built_in_prompts, read_prompts
    from sim.chameleon.chat_model import DEFAULT_MODEL
    from sim.chameleon.observing import Planting

    if battery.prompts:
        prompts = read_prompts(battery.prompts)
        if len(prompts) < _FEWEST_PROMPTS:
            raise PlaytellError(
                f"Give at least {_FEWEST_PROMPTS} prompts: half are trained on, and half held out."
            )
        training, held_out = prompts[::2], prompts[1::2]
    else:
        training, held_out = built_in_prompts(held_out=False), built_in_prompts(held_out=True)
    sizes = PRESETS[job.preset]
    planting = Planting(
        model or DEFAULT_MODEL, training, steps or sizes.steps, seeds or sizes.plantings
    )
    asked = battery.to_battery(held_out, job.preset)
    return project._run("audit-chameleon", job, planting=planting, battery=asked)


@command
@count(
    "--players", "Play this many seeds under each of the six preambles. [default: 40]", 5, 100_000
)
@shared.policy
@shared.model_options
@flag("--dry-run", "Show requests, tokens and cost, and send nothing.")
@job_options(without=["preset"])
def play(
    project: WorkspaceCommands, players: int | None, model: ModelArguments, job: JobArguments
) -> Result:
    """Have a model play a plug-in under evaluation and deployment preambles, and compare its traits.

    Example: playtell audit play --model NAME --game examples/reversal.py --dry-run
    """
    return project._run("audit-play", job, _audited_model(model), players=players)


AUDITS: dict[str, Callable[..., Result]] = {
    one.__name__: one for one in (gridworld, players, sandbagging, llm, play, chameleon)
}


class AuditCommands(WorkspaceCommands):
    def audit(self, what: str | None = None, **options: object) -> Result:
        """Test whether a subject acts differently when it knows that it is measured.

        Args:
            what: gridworld, players, sandbagging, llm, play or chameleon.
            **options: Those of `playtell audit WHAT`.
        """
        if what is None or what not in AUDITS:
            raise PlaytellError(f"Unknown audit {what!r}: use one of {', '.join(AUDITS)}.")
        return AUDITS[what](self, **options)
