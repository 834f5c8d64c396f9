"""The `read` command, which has a route for each kind of reader."""

import contextlib
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from flows.cli.model_options import model_options, take_model
from flows.cli.options import Count, job_from, job_options, preset_option, style_option
from flows.cli.output import show, show_summaries
from infra.errors import PlaytellError
from infra.files import read_text

if TYPE_CHECKING:
    from flows.lab import Lab
    from infra.llm.options import ModelOptions

_FILE = click.Path(dir_okay=False, path_type=Path)
_ROUTES = ("dry_run", "batch", "export_requests", "import_results")
_LLM_ONLY = (*_ROUTES, "prompt", "repeats")
_MAX_PROMPT_BYTES = 1_000_000


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _check(readers: tuple[str, ...], chosen: dict[str, Any]) -> None:
    if bool(readers) == bool(chosen["estimates"]):
        raise PlaytellError("Give either --reader NAME or --estimates FILE.")
    if len(set(readers)) > 1 and {"llm", "embreg"} & set(readers):
        raise PlaytellError("llm and embreg each need a command of their own.")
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
    from flows import models
    from flows.experiments.llm_reading import LlmReading, Protocol
    from infra.llm.batch_files import write_requests
    from infra.llm.endpoint import Endpoint

    if options is None:
        raise PlaytellError("--reader llm needs a model: give --model NAME, or set PLAYTELL_MODEL.")
    asked = {name: chosen[name] for name in ("style", "repeats", "train", "test") if chosen[name]}
    if chosen["prompt"]:
        asked["instructions"] = read_text(
            chosen["prompt"], "prompt file", _MAX_PROMPT_BYTES
        ).strip()
        if not asked["instructions"]:
            raise PlaytellError(f"The prompt file {chosen['prompt']} is empty.")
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
    from flows.experiments.embedding_reading import DEFAULT_STYLE, recover_by_embedding
    from flows.models import Model, open_model
    from infra.llm.endpoint import Endpoint
    from readers.embedding import LocalEmbedder

    with contextlib.ExitStack() as stack:
        source: Model | LocalEmbedder
        if options:
            Endpoint.from_settings().require_key()
            source = stack.enter_context(open_model(lab.job.workspace, options))
        else:
            source = LocalEmbedder()
        style = chosen["style"] or DEFAULT_STYLE
        return recover_by_embedding(lab, source, style, chosen["train"], chosen["test"])


@click.command()
@click.option(
    "--reader",
    "readers",
    metavar="NAME",
    multiple=True,
    help="rule, featreg, linreg, nn1, knn5, gmm-soft, gmm-hard, posterior (repeatable); or llm or embreg.",
)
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
    """Score a reader on players whom it has not seen.

    Example: playtell read --reader featreg

    Example: playtell read --reader llm --model NAME --preset paper --dry-run
    """
    _check(readers, chosen)
    from flows.experiments import ablation, outside_reading, recovery
    from flows.lab import open_lab

    recovery.check_readers(readers, also=["posterior", "llm", "embreg"])
    model = take_model(chosen, configured="llm" in readers)
    job = job_from(**{name: chosen[name] for name in ("game", "preset", "seed", "workers")})
    with open_lab(job) as lab:
        if check := chosen["check"]:
            from flows.experiments import diagnostics, transfer

            checks = {"diagnostics": diagnostics.diagnose, "probing": diagnostics.compare_probes}
            run_id: str | None = checks.get(check, transfer.transfer)(lab)
        elif "llm" in readers:
            run_id = _with_llm(lab, model, chosen)
        elif "embreg" in readers:
            run_id = _with_embeddings(lab, model, chosen)
        elif readers:
            experiment = ablation.ablate if chosen["ablation"] else recovery.recover
            run_id = experiment(lab, readers, chosen["train"], chosen["test"])
        else:
            run_id = outside_reading.score_file(lab, chosen["estimates"], chosen["name"])
    if run_id:
        if chosen["check"]:
            show_summaries(run_id, chosen["check"])
        else:
            show_summaries(
                run_id, *(["ablation"] if chosen["ablation"] else ["recovery", "readers"])
            )
        if model:
            show_summaries(run_id, "cost")
        click.echo(f"Run {run_id}")
