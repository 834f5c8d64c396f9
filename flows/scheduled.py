"""The flows that `serve` and work pools run. Each takes its seed from the time that it was due."""

import contextlib
from pathlib import Path
from typing import Any

from prefect.runtime import flow_run

from flows.declaration import MODEL
from flows.events import catch_up
from flows.games import open_lab
from flows.orchestration.artifacts import publish
from flows.orchestration.schedules import AuditPart
from flows.orchestration.steps import as_flow, take_steps
from flows.registry import experiment_named
from infra.errors import PlaytellError
from infra.llm.options import ModelOptions
from infra.network.offline import stay_offline
from infra.orchestration.private_errors import PublicError, deployed_flow
from infra.progress import note
from readers.choosing import entry_of
from readers.registry import Unsuited
from sim.admission import refuse_lost_traits
from sim.contract import CannotPlay, Capability
from sim.lab import Job, Lab
from warehouse import Workspace
from warehouse.games.description import IMPORTED
from warehouse.logs.arrivals import import_arrivals
from warehouse.storage.landing import Writer
from warehouse.storage.runs import stored_game
from warehouse.upkeep.compaction import compact


def _workspace(job: Job) -> Path:
    """Refuse a relative path. A worker runs in a temporary folder, which it deletes afterwards."""
    if not job.workspace.is_absolute():
        raise PublicError(
            f"A deployment's workspace must be an absolute path, not {str(job.workspace)!r}. "
            "Set PLAYTELL_WORKSPACE to one, and deploy again."
        )
    return job.workspace


def _lab(
    job: Job, model: ModelOptions | None = None, uses_model: bool = False, seed: int | None = None
) -> contextlib.AbstractContextManager[Lab]:
    """Open a lab seeded by the scheduled time, so a retry plays the same sessions and the next run others."""
    stay_offline()
    workspace = _workspace(job)
    if uses_model and not (model and model.is_capped):
        raise PublicError(
            "A scheduled run that uses a model needs one, with max_cost or max_tokens."
        )
    seed = int(flow_run.get_scheduled_start_time().timestamp()) if seed is None else seed
    scheduled = {
        "workspace": workspace,
        "seed": seed,
        "reuses_models": True,
        "model": model if uses_model else None,
    }
    return open_lab(job.model_copy(update=scheduled))


@deployed_flow("playtell-admission")
def admission(job: Job) -> str:
    """Test the traits on new players. It fails while a trait that was once admitted is not."""
    with _lab(job) as lab:
        run_id, *_ = take_steps(experiment_named("admission"), lab)
        try:
            refuse_lost_traits(lab, run_id)
        except PlaytellError as lost:  # it names only traits
            raise PublicError(str(lost)) from None
    return run_id


def _games_with_sessions(job: Job) -> list[str]:
    catch_up(_workspace(job))
    rows = Writer(job.workspace).workspace.rows("SELECT DISTINCT game FROM sessions ORDER BY game")
    return [row["game"] for row in rows]


@deployed_flow("playtell-reading")
def reading(
    job: Job,
    reader: str | None = None,
    model: ModelOptions | None = None,
    traits: dict[str, str] | None = None,
    every_game: bool = False,
) -> None:
    """Read the sessions that this reader has not, and refit logs that have grown.

    With `every_game`, it does so for each game in the workspace, and one that fails does not stop the others.
    """
    failures = []
    for game in _games_with_sessions(job) if every_game else [job.game]:
        own = job.model_copy(update={"game": game})
        try:
            with _lab(own, model, bool(reader and entry_of(reader).needs_model), job.seed) as lab:
                take_steps(experiment_named("reading"), lab, reader=reader, traits=traits)
        except PlaytellError as error:
            if every_game and isinstance(error, Unsuited | CannotPlay):
                # It needs its file, and so a deployment of its own.
                note(f"{game} was not read. {error}")
            else:
                failures.append(error)
    if failures:
        raise failures[0]


@deployed_flow("playtell-import")
def importing(
    job: Job, game: str, files: str, mapping: dict[str, Any], skip_bad: bool = False
) -> None:
    """Import what is new in a folder or a bucket under the name `game`, and then read it as `job.game`.

    It fails if a file was bad, but only after the others have been imported and read.
    """
    stay_offline()
    summary = import_arrivals(_workspace(job), files, game, mapping, skip_bad)
    for line in (*summary.warnings, *summary.refusals):
        note(line)
    counts = {
        "files": summary.imported,
        "rows": summary.rows,
        "waiting": summary.waiting,
        "bad": len(summary.refusals),
    }
    publish("import", [counts])
    if stored_game(Workspace(job.workspace), game, IMPORTED):
        with _lab(job, seed=job.seed) as lab:
            take_steps(experiment_named("reading"), lab)
    if summary.refusals:
        raise PublicError(
            f"Bad files: {len(summary.refusals):,}. The others were imported. The worker's output names them."
        )


@deployed_flow("playtell-adaptation")
def adaptation(job: Job) -> str:
    """Run the replay loop on new players: play, read, generate, and again."""
    with _lab(job) as lab:
        return next(iter(take_steps(experiment_named("replay"), lab)))


@deployed_flow("playtell-audit")
def audit(
    job: Job, parts: list[AuditPart] | None = None, model: ModelOptions | None = None
) -> None:
    """Run some audits. The default is `players`, and for a game whose bots can hide, `gridworld` too."""
    with _lab(job, model, "llm" in (parts or [])) as lab:
        hides = lab.has(Capability.HIDING)
        for part in parts or (["gridworld", "players"] if hides else ["players"]):
            as_flow(
                experiment_named(
                    "audit-logs" if part == "players" and not hides else f"audit-{part}"
                ),
                lab,
            )


@deployed_flow("playtell-compaction")
def compaction(job: Job) -> None:
    """Merge small batches."""
    before, after = compact(_workspace(job))
    publish("compaction", [{"batches_before": before, "batches_after": after}])


@deployed_flow("playtell-experiment")
def experiment(job: Job, name: str, model: ModelOptions | None = None) -> list[str]:
    """Run any other experiment that `playtell run` lists, on new players."""
    declared = experiment_named(name)
    with _lab(job, model, MODEL in declared.needs) as lab:
        return list(take_steps(declared, lab))
