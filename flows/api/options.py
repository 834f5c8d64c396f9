"""The options that several commands share, and the job that they describe."""

import contextlib
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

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
    from sim.lab import Job, Lab


def traits(about: str) -> Decorator:
    # Adding zero turns -0 into 0.
    return click.option(
        "--trait",
        cls=NameValueOption,
        parse=lambda text: float(text) + 0.0,
        metavar="NAME=NUMBER",
        help=about,
    )


def job_options(without: Collection[str] = (), hidden: Collection[str] = ()) -> Decorator:
    """The options of a command that plays, for `job_of`. Those that do nothing there are `hidden`."""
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
        *(
            click.option(f"--{name}", hidden=name in hidden, **one)
            for name, one in shared.items()
            if name not in without
        )
    )


policy = click.option(
    "--policy",
    metavar="P",
    help="Use this family of bot, or this one of a plug-in's PLAYERS. [default: the first]",
)
style = click.option(
    "--style",
    type=click.Choice(["banded", "exact", "compact"]),
    help="Write transcripts with named positions, with numbers, or short. [default: banded, and in a study compact]",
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
        help="A million from the cache cost this much. [default: as input]",
    ),
    click.option(
        "--price-cache-write",
        type=float,
        metavar="X",
        help="A million written to the cache cost this much. [default: 1.25 times input]",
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
_OF_A_JOB = ("preset", "game", "seed", "workers", "policy")


def of_the_model(options: Mapping[str, Any]) -> dict[str, Any]:
    """Those options that are not a job's, without the address, which may hold credentials."""
    left_out = (*_OF_A_JOB, "base_url")
    return {name: value for name, value in options.items() if name not in left_out}


def model_of(options: Mapping[str, Any], configured: bool = True) -> "ModelOptions | None":
    """None if no model is named. Unless `configured`, only the option names one, and the settings do not."""
    from infra.llm.options import ModelOptions

    given = of_the_model(options)
    given["params"] = given.pop("param")
    if not (configured or given["model"]):
        return None
    return ModelOptions.from_settings(base_url=options["base_url"], **given)


def job_of(workspace: Path, options: Mapping[str, Any], **more: Any) -> "Job":
    from infra.settings import setting
    from sim.lab import Job

    given = {name: options[name] for name in _OF_A_JOB if options.get(name) is not None}
    return Job(
        workspace=workspace,
        **given | {"workers": setting("workers", options.get("workers"))},
        **more,
    )


@contextlib.contextmanager
def lab_of(workspace: Path, options: Mapping[str, Any], **more: Any) -> Iterator["Lab"]:
    from flows.games import open_lab

    with open_lab(job_of(workspace, options, **more)) as lab:
        yield lab
