"""The flows that `serve` and work pools run. Each takes its seed from the time that it was due."""

import contextlib
from pathlib import Path

from prefect.runtime import flow_run

from flows.declaration import MODEL
from flows.games import open_lab
from flows.orchestration.artifacts import publish
from flows.orchestration.schedules import AuditPart
from flows.orchestration.steps import as_flow, take_steps
from flows.registry import experiment_named
from infra.errors import PlaytellError
from infra.llm.options import ModelOptions
from infra.network.offline import stay_offline
from infra.orchestration.private_errors import PublicError, deployed_flow
from readers.choosing import entry_of
from sim.admission import refuse_lost_traits
from sim.contract import Capability
from sim.lab import Job, Lab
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
        run_id = take_steps(experiment_named("admission"), lab)[0]
        try:
            refuse_lost_traits(lab, run_id)
        except PlaytellError as lost:  # it names only traits
            raise PublicError(str(lost)) from None
    return run_id


@deployed_flow("playtell-reading")
def reading(
    job: Job,
    reader: str | None = None,
    model: ModelOptions | None = None,
    traits: dict[str, str] | None = None,
) -> None:
    """Read the sessions that this reader has not, and refit logs that have grown."""
    with _lab(job, model, bool(reader and entry_of(reader).needs_model), job.seed) as lab:
        take_steps(experiment_named("reading"), lab, reader=reader, traits=traits)


@deployed_flow("playtell-adaptation")
def adaptation(job: Job) -> str:
    """Run the replay loop on new players: play, read, generate, and again."""
    with _lab(job) as lab:
        return take_steps(experiment_named("replay"), lab)[0]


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
        return take_steps(declared, lab)
