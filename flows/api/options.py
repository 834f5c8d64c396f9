"""The options that several commands share, and the typed values that their methods receive."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import click

from infra.options import (
    Decorator,
    NameValueOption,
    WholeNumber,
    count,
    flag,
    json_or_text,
    stacked,
)
from sim.presets import PRESETS

if TYPE_CHECKING:
    from infra.llm.options import ModelOptions
    from sim.lab import Job


Style = Literal["banded", "exact", "compact"]


def traits(about: str) -> Decorator:
    # Adding zero turns -0 into 0.
    return click.option(
        "--trait",
        cls=NameValueOption,
        parse=lambda text: float(text) + 0.0,
        metavar="NAME=NUMBER",
        help=about,
    )


def job_options(without: Collection[str] = ()) -> Decorator:
    """Declare the options of `JobArguments`, `without` those that the command has no use for."""
    shared: dict[str, dict[str, Any]] = {
        "preset": {
            "type": click.Choice(list(PRESETS)),
            "default": "standard",
            "show_default": True,
            "help": "Use these sample sizes.",
        },
        "game": {
            "metavar": "NAME|FILE.py",
            "help": "Use this simulator, or this imported game. [default: shooter]",
        },
        "seed": {
            "type": WholeNumber(0, 2**63 - 1),
            "metavar": "S",
            "default": 0,
            "help": "Draw every player from this seed. [default: 0]",
        },
        "workers": {
            "type": WholeNumber(1, 100_000),
            "metavar": "W",
            "help": "Use this many Ray actors. [default: one for each CPU]",
        },
    }
    return stacked(
        *(click.option(f"--{name}", **one) for name, one in shared.items() if name not in without)
    )


policy = click.option(
    "--policy",
    metavar="P",
    help="Use this family of bot, or this one of a plug-in's PLAYERS. [default: the first]",
)
where = click.option(
    "--where",
    metavar="SQL",
    default="",
    help="Use only the people who pass this condition on their variables, as in 'age >= 18'.",
)
cluster = click.option(
    "--cluster",
    metavar="KEY",
    help="Tasks that share this key of their metadata, or their `topic`, are related. "
    "[default: the cluster of the log's own stderr]",
)
style = click.option(
    "--style",
    type=click.Choice(["banded", "exact", "compact"]),
    help="Write transcripts with positions in words, with exact numbers, or in short form. "
    "[default: banded, and in a study compact]",
)
model_options = stacked(
    click.option(
        "--model", metavar="NAME", help="Use this language model. [default: $PLAYTELL_MODEL]"
    ),
    click.option(
        "--base-url",
        metavar="URL",
        help="Use this OpenAI-compatible server. [default: $OPENAI_BASE_URL, else OpenAI]",
    ),
    click.option(
        "--api",
        type=click.Choice(["chat", "responses"]),
        help="Use this API of the server. [default: chat, unless the server says that the model needs responses]",
    ),
    click.option(
        "--param",
        cls=NameValueOption,
        parse=json_or_text,
        metavar="KEY=VALUE",
        help="Add this JSON or text to each request. You can repeat it.",
    ),
    click.option(
        "--price-in", type=float, metavar="X", help="A million input tokens cost this much."
    ),
    click.option(
        "--price-out", type=float, metavar="X", help="A million output tokens cost this much."
    ),
    click.option(
        "--price-cache-read",
        type=float,
        metavar="X",
        help="A million tokens read from the cache cost this much. [default: as input]",
    ),
    click.option(
        "--price-cache-write",
        type=float,
        metavar="X",
        help="A million tokens written to the cache cost this much. [default: 1.25 times input]",
    ),
    click.option("--max-cost", type=float, metavar="X", help="Spend no more than this."),
    count("--max-tokens", "Use no more tokens than this in all.", 1, 10**15),
    click.option(
        "--rpm", type=float, metavar="N", help="Send at most this many requests a minute."
    ),
    click.option("--tpm", type=float, metavar="N", help="Send at most this many tokens a minute."),
    count("--concurrency", "Have at most this many requests open. [default: 256]", 1, 1000),
    click.option(
        "--timeout",
        type=float,
        metavar="S",
        help="Wait this many seconds for a reply. [default: 600]",
    ),
    count("--attempts", "Try each request this many times. [default: 10]", 1, 100),
)
delivery_options = stacked(
    flag("--dry-run", "Show requests, tokens and cost, and send nothing."),
    flag("--batch", "Use the Batch API."),
)


@dataclass(frozen=True)
class JobArguments:
    """What was given for `job_options`, `--policy`, `--where` and `--style`."""

    preset: str = "standard"
    game: str | None = None
    seed: int = 0
    workers: int | None = None
    policy: str | None = None
    where: str | None = None
    style: Style | None = None

    def to_job(self, workspace: Path, model: "ModelOptions | None" = None) -> "Job":
        """Make the job, taking what was not given from the settings and the defaults."""
        from infra.settings import setting
        from sim.lab import Job

        given = {name: value for name, value in vars(self).items() if value is not None}
        given["workers"] = setting("workers", self.workers)
        return Job(workspace=workspace, model=model, **given)


@dataclass(frozen=True)
class ModelArguments:
    """What was given for `model_options`, and for the options that say how requests are delivered."""

    model: str | None = None
    base_url: str | None = field(default=None, repr=False)  # It may hold credentials.
    api: str | None = None
    param: Mapping[str, object] = field(default_factory=dict)
    price_in: float | None = None
    price_out: float | None = None
    price_cache_read: float | None = None
    price_cache_write: float | None = None
    max_cost: float | None = None
    max_tokens: int | None = None
    rpm: float | None = None
    tpm: float | None = None
    concurrency: int | None = None
    timeout: float | None = None
    attempts: int | None = None
    dry_run: bool = False
    batch: bool = False
    export_requests: Path | None = None
    import_results: Path | None = None

    def to_options(self, is_needed: bool = True) -> "ModelOptions | None":
        """Complete them from the settings, or return None if no model is named.

        Unless a model `is_needed`, only `--model` can name one, and the settings cannot.
        """
        from infra.llm.options import ModelOptions

        if not (is_needed or self.model):
            return None
        given = dict(vars(self))
        given["params"] = given.pop("param")
        return ModelOptions.from_settings(**given)
