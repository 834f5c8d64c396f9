"""Commands that read a player and fit a level to them."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from flows.cli.model_options import model_options, take_model
from flows.cli.options import Count, job_from, job_options, preset_option, trait_option
from flows.cli.output import show_run
from infra.errors import PlaytellError
from infra.files import replace_file

if TYPE_CHECKING:
    from sim.lab import Lab
    from readers.llm.model import Model

_director_option = click.option(
    "--director",
    type=click.Choice(["procedural", "llm"]),
    default="procedural",
    show_default=True,
    help="Who drafts the levels. llm needs a model.",
)


@contextlib.contextmanager
def _studio(director: str, options: dict[str, Any]) -> Iterator[tuple["Lab", "Model | None"]]:
    """A lab, and the model that directs in it, if one does."""
    from sim.lab import open_lab

    model = take_model(options, configured=director == "llm")
    if (model is None) == (director == "llm"):
        raise PlaytellError("--director llm and --model NAME go together.")
    with open_lab(job_from(**options)) as lab:
        lab.need_shooter("Making levels")
        if model is None:
            yield lab, None
            return
        from readers.llm.model import open_model
        from infra.llm.endpoint import Endpoint

        Endpoint.from_settings().require_key()
        with open_model(lab.job.workspace, model) as opened:
            yield lab, opened


@click.command()
@click.option(
    "--reader", metavar="NAME", default="posterior", show_default=True, help="Behind `inferred`."
)
@click.option("--players", type=Count(1, 20_000), metavar="N", help="For each tier.")
@click.option("--replay", is_flag=True, help="Run the replay loop instead of the six arms.")
@click.option("--rounds", type=Count(1, 100), metavar="N", help="Rounds of replay.")
@preset_option
@job_options
@_director_option
@model_options
def adapt(
    reader: str,
    players: int | None,
    replay: bool,
    rounds: int | None,
    director: str,
    **options: Any,
) -> None:
    """Give each player a level of their own, and test that against controls.

    Example: playtell adapt

    Example: playtell adapt --replay --rounds 10
    """
    from adaptation.shooter.experiments import arms
    from readers.posterior import profile as profiling
    from adaptation.shooter.experiments import loop

    if (replay or rounds) and reader != "posterior":
        raise PlaytellError("The replay loop combines sessions, which only --reader posterior can.")
    check_readers([reader])
    with _studio(director, options) as (lab, model):
        if replay or rounds:
            run_id = loop.replay(lab, players, rounds, model)
        else:
            run_id = arms.adapt(lab, profiling.session_reader(lab, reader), players, model)
    show_run(run_id)


@click.command()
@trait_option("One trait of the profile. Give all four.")
@click.option("--profile", type=click.Path(dir_okay=False, path_type=Path), help="A JSON profile.")
@click.option("--player", metavar="ID", help="Use this player's profile.")
@click.option("--session", metavar="ID", help="Use what is read from this one session.")
@click.option(
    "--difficulty", type=click.FloatRange(0.01, 0.99), help="Aim at this D, whoever plays."
)
@click.option(
    "--refine/--no-refine", default=True, help="Tune it with the probe bot. [default: on]"
)
@click.option(
    "--output", type=click.Path(dir_okay=False, path_type=Path), help="[default: standard output]"
)
@preset_option
@job_options
@_director_option
@model_options
def generate(
    difficulty: float | None, refine: bool, output: Path | None, director: str, **options: Any
) -> None:
    """Write a level file for a profile, a player or a session.

    Example: playtell generate --player 5be0c1d2e3f4a5b6c7d8 --output level.json
    """
    from adaptation.profiles import checked_profile, read_profile
    from readers.posterior import profile as profiling
    from adaptation.shooter import tailoring

    sources = {name: options.pop(name) for name in ("traits", "profile", "player", "session")}
    if sum(map(bool, sources.values())) != 1:
        raise PlaytellError(
            "Give one of --trait (for each trait), --profile, --player or --session."
        )
    if difficulty != difficulty:  # NaN passes a range check
        raise PlaytellError("--difficulty must be a number from 0.01 to 0.99.")
    with _studio(director, options) as (lab, model):
        if sources["traits"]:
            traits = checked_profile(lab.game, sources["traits"])
        elif sources["profile"]:
            traits = read_profile(lab.game, sources["profile"])
        elif sources["player"]:
            traits = tailoring.player_traits(lab, sources["player"])
        else:
            sources["player"], traits = profiling.session_traits(lab, sources["session"])
        level = tailoring.tailor(lab, traits, difficulty, refine, model, sources["player"])
    text = json.dumps(json.loads(level.spec), indent=1)
    if output:
        replace_file(output, f"{text}\n".encode())
    else:
        click.echo(text)


COMMANDS = (adapt, generate)
