"""The `read` command, which has a route for each kind of reader."""

import contextlib
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from flows.cli.model_options import model_options, take_model
from flows.cli.options import (
    Count,
    existing_workspace,
    job_from,
    job_options,
    pairs,
    preset_option,
    style_option,
)
from flows.cli.output import say, show, show_run
from infra.errors import PlaytellError
from infra.files import read_text
from infra.settings import game_settings

if TYPE_CHECKING:
    from sim.lab import Lab
    from infra.llm.options import ModelOptions

_FILE = click.Path(dir_okay=False, path_type=Path)
_ROUTES = ("dry_run", "batch", "export_requests", "import_results")
_LLM_ONLY = (*_ROUTES, "prompt", "repeats", "describe")
_MAX_PROMPT_BYTES = 1_000_000
_WHICH = "Give either --reader NAME or --estimates FILE."


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _check(readers: tuple[str, ...], chosen: dict[str, Any]) -> None:
    if readers and chosen["estimates"]:
        raise PlaytellError(_WHICH)
    if len(set(readers)) > 1 and {"llm", "embreg", "tendencies"} & set(readers):
        raise PlaytellError("llm, embreg and tendencies each need a command of their own.")
    if "llm" not in readers and (stray := [name for name in _LLM_ONLY if chosen[name]]):
        raise PlaytellError(f"{_flag(stray[0])} goes with --reader llm.")
    if (
        len(routes := [_flag(name) for name in _ROUTES if chosen[name]]) > 1
        and not chosen["dry_run"]
    ):
        raise PlaytellError(f"Give only one of {' and '.join(routes)}.")
    if chosen["check"] and (readers != ("posterior",) or chosen["ablation"]):
        raise PlaytellError("--check goes with --reader posterior alone.")
    if chosen["ablation"] and (chosen["estimates"] or "embreg" in readers):
        raise PlaytellError("--ablation goes with llm or a feature reader.")


def _with_llm(lab: "Lab", options: "ModelOptions | None", chosen: dict[str, Any]) -> str | None:
    from readers.llm import model as models
    from readers.llm.reader import LlmReading, Protocol
    from flows.experiments.log_reading import with_described_traits
    from infra.llm.batch_files import write_requests
    from infra.llm.endpoint import Endpoint
    from warehouse.games.description import IMPORTED

    if options is None:
        raise PlaytellError("--reader llm needs a model: give --model NAME, or set PLAYTELL_MODEL.")
    asked = {name: chosen[name] for name in ("style", "repeats", "train", "test") if chosen[name]}
    if chosen["prompt"]:
        asked["instructions"] = read_text(
            chosen["prompt"], "prompt file", _MAX_PROMPT_BYTES
        ).strip()
        if not asked["instructions"]:
            raise PlaytellError(f"The prompt file {chosen['prompt']} is empty.")
    if chosen["logs"] or chosen["describe"] or lab.game.version == IMPORTED:
        if chosen["ablation"]:
            raise PlaytellError("--ablation needs known traits, which logs do not have.")
        lab = with_described_traits(
            lab, chosen["describe"] or game_settings(lab.game.name).get("traits", {})
        )
    endpoint = Endpoint.from_settings()
    route: models.Route = models.batch if chosen["batch"] else models.live
    if chosen["import_results"]:
        route = models.from_file(chosen["import_results"])
    elif not (chosen["dry_run"] or chosen["export_requests"]):
        endpoint.require_key()
    with models.open_model(lab.job.workspace, options) as model:
        reading = LlmReading(lab, model, Protocol(**asked), chosen["ablation"])
        account, requests = model.account, chain.from_iterable(reading.groups())
        if chosen["dry_run"]:
            show([account.quote(requests)])
            click.echo("Nothing was sent. Tokens are estimates, without retries or reasoning.")
        elif chosen["export_requests"]:
            due = account.affordable(r for r in requests if not account.is_answered(r.id))
            for path, ids in write_requests(account, due, chosen["export_requests"]).items():
                click.echo(f"{path}: {len(ids):,} requests")
        else:
            return reading.run(route)
    return None


def _with_embeddings(lab: "Lab", options: "ModelOptions | None", chosen: dict[str, Any]) -> str:
    from readers.embedding.reader import DEFAULT_STYLE, recover_by_embedding
    from readers.llm.model import Model, open_model
    from infra.llm.endpoint import Endpoint
    from readers.embedding.embedders import LocalEmbedder

    with contextlib.ExitStack() as stack:
        source: Model | LocalEmbedder
        if options:
            Endpoint.from_settings().require_key()
            source = stack.enter_context(open_model(lab.job.workspace, options))
        else:
            source = LocalEmbedder()
        style = chosen["style"] or DEFAULT_STYLE
        return recover_by_embedding(lab, source, style, chosen["train"], chosen["test"])


def _read(
    lab: "Lab", readers: tuple[str, ...], model: "ModelOptions | None", chosen: dict[str, Any]
) -> list[str | None]:
    from adaptation.shooter.experiments import probing as diagnostics
    from readers.choices import tendencies
    from adaptation.shooter.experiments import transfer
    from flows.experiments import ablation, log_reading, outside_reading, recovery
    from readers.interface import ReaderOptions

    if check := chosen["check"]:
        checks = {"diagnostics": diagnostics.diagnose, "probing": diagnostics.compare_probes}
        return [checks.get(check, transfer.transfer)(lab)]
    if "tendencies" in readers:
        return [tendencies.fit_tendencies(existing_workspace(), lab.game.name)]
    if "llm" in readers:
        return [_with_llm(lab, model, chosen)]
    if "embreg" in readers:
        return [_with_embeddings(lab, model, chosen)]
    if chosen["estimates"]:
        return [outside_reading.score_file(lab, chosen["estimates"], chosen["name"])]
    if not (readers or lab.game.player_traits):
        raise PlaytellError(_WHICH)
    readers, options = readers or ("likelihood",), ReaderOptions(chosen["train"], chosen["pool"])
    if chosen["ablation"]:
        return [ablation.ablate(lab, readers, chosen["train"], chosen["test"])]
    has_simulator = lab.game.measures or lab.player_models
    if chosen["logs"] or (
        not lab.can_play and has_simulator and log_reading.imported_sessions(lab)
    ):
        runs = [None, log_reading.read_logs(lab, readers, options)]
    else:
        runs = [recovery.recover(lab, readers, options, chosen["test"])]
        runs.append(None if lab.is_shooter else log_reading.read_any_logs(lab, readers, options))
    return [*runs, log_reading.check_player_models(lab) if "likelihood" in readers else None]


@click.command()
@click.option(
    "--reader",
    "readers",
    metavar="NAME",
    multiple=True,
    help="likelihood, posterior, rule, featreg, linreg, nn1, knn5, gmm-soft, gmm-hard (repeatable); "
    "or llm, embreg or tendencies. [default: likelihood, for a game with a Player]",
)
@click.option(
    "--pool", is_flag=True, help="Learn the population's prior, and read everyone under it."
)
@click.option("--policy", metavar="P", help="Which of a plug-in's PLAYERS. [default: the first]")
@click.option("--estimates", type=_FILE, help="Score an outside reader's numbers instead.")
@click.option("--name", metavar="NAME", help="That reader's name. [default: the file's]")
@click.option("--train", type=Count(12, 10_000), metavar="N", help="Training sessions.")
@click.option("--test", type=Count(), metavar="N", help="Test sessions.")
@click.option("--ablation", is_flag=True, help="Read each session with and without its offers.")
@click.option(
    "--check",
    type=click.Choice(["diagnostics", "transfer", "probing"]),
    help="With --reader posterior: test its intervals and alarm, its reach, or its choice of probes.",
)
@click.option(
    "--logs", is_flag=True, help="Read the game's imported sessions, and no test players."
)
@click.option(
    "--describe",
    metavar="NAME=TEXT",
    multiple=True,
    callback=pairs,
    help="A trait for llm to read in logs. Repeatable.",
)
@preset_option
@job_options
@style_option
@click.option("--prompt", type=_FILE, help="Instructions to use in place of ours.")
@click.option("--repeats", type=Count(1, 100), metavar="N", help="Reads of a session. [default: 3]")
@model_options
@click.option("--dry-run", is_flag=True, help="Show requests, tokens and cost, and send nothing.")
@click.option("--batch", is_flag=True, help="Use the Batch API.")
@click.option("--export-requests", type=_FILE, help="Write the unanswered requests as Batch JSONL.")
@click.option("--import-results", type=_FILE, help="Take the answers from Batch JSONL results.")
def read(readers: tuple[str, ...], **chosen: Any) -> None:
    """Read the people in a game's logs, or score a reader on simulated players whom it has not seen.

    Example: playtell read --game examples/reversal.py --logs

    Example: playtell read --reader featreg

    Example: playtell read --reader llm --model NAME --preset paper --dry-run
    """
    _check(readers, chosen)
    from sim.lab import open_lab
    from flows.summaries import in_words
    from readers.interface import ReaderOptions
    from readers.registry import check_readers

    named = readers or (() if chosen["estimates"] else ("likelihood",))
    check_readers(named, ReaderOptions(pool=chosen["pool"]), also=["llm", "embreg", "tendencies"])
    model = take_model(chosen, configured="llm" in readers)
    job = job_from(
        **{name: chosen[name] for name in ("game", "preset", "seed", "workers", "policy")}
    )
    with open_lab(job) as lab:
        if job.policy and not lab.game.player_traits:
            raise PlaytellError(
                f"--policy picks one of a plug-in's PLAYERS, and {lab.game.name} has none."
            )
        lab.policy()
        runs = [run_id for run_id in _read(lab, readers, model, chosen) if run_id]
    for run_id in runs:
        show_run(run_id)
        click.echo()
    for run_id in runs:
        say(in_words(existing_workspace(), run_id))
