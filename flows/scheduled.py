"""The flows that `serve` and work pools run. Each takes its seed from the time that it was due."""

import contextlib
from collections.abc import Iterator

from prefect import flow
from prefect.artifacts import create_table_artifact
from prefect.runtime import flow_run

from flows.orchestration import study_flow as pipelines
from flows.experiments import unread
from sim.admission import admit, refuse_lost_traits
from flows.experiments.log_reading import check_player_models
from adaptation.shooter.experiments.loop import replay
from sim.lab import Job, open_lab
from flows.orchestration.schedules import AuditPart
from flows.orchestration.steps import publish, step
from infra.errors import PlaytellError
from infra.llm.options import ModelOptions
from infra.network.offline import stay_offline
from readers.registry import default_reader
from warehouse.upkeep.compaction import compact


def _capped(model: ModelOptions | None) -> ModelOptions:
    if not (model and model.is_capped):
        raise PlaytellError(
            "A scheduled run that uses a model needs one, with max_cost or max_tokens."
        )
    return model


@contextlib.contextmanager
def _due(job: Job) -> Iterator[Job]:
    """So a retry of one scheduled run plays the same sessions, and the next one plays others."""
    stay_offline()
    job = job.model_copy(
        update={"seed": int(flow_run.get_scheduled_start_time().timestamp()), "reuses_models": True}
    )
    with open_lab(job):  # the steps share its actors
        yield job


@flow(name="playtell-admission")
def admission(job: Job) -> str:
    """Test the traits on new players. It fails while a trait that was once admitted is not."""
    with _due(job) as job, open_lab(job) as lab:
        refuse_lost_traits(lab, run_id := step(admit, job))
    return run_id


@flow(name="playtell-reading")
def reading(
    job: Job,
    reader: str | None = None,
    model: ModelOptions | None = None,
    traits: dict[str, str] | None = None,
) -> None:
    """Read the sessions that this reader has not, and refit logs that have grown."""
    with open_lab(job := job.model_copy(update={"reuses_models": True})) as lab:
        step(unread.refit_logs, job)
        if (reader := reader or default_reader(lab.game)) != "llm":
            step(unread.read_new_sessions, job, reader=reader)
            step(unread.read_new_logs, job, reader=reader)
            step(check_player_models, job)
        elif run_id := unread.read_new_with_model(lab, _capped(model), traits or {}):
            publish(job, run_id)


@flow(name="playtell-adaptation")
def adaptation(job: Job) -> str:
    """The replay loop on new players: play, read, generate, and again."""
    with _due(job) as job:
        return step(replay, job)


@flow(name="playtell-audit")
def audit(
    job: Job, parts: list[AuditPart] | None = None, model: ModelOptions | None = None
) -> None:
    """By default the players audit, and for the shooter the gridworld too."""
    parts = parts or (["gridworld", "players"] if job.game == "shooter" else ["players"])
    plain = {
        "gridworld": pipelines.gridworld_flow,
        "players": pipelines.players_flow,
        "chameleon": pipelines.chameleon_flow,
    }
    with _due(job) as job:
        for part in parts:
            if part == "llm":
                pipelines.llm_audit_flow(job, _capped(model))
            else:
                plain[part](job)


@flow(name="playtell-compaction")
def compaction(job: Job) -> None:
    """Merge small batches."""
    before, after = compact(job.workspace)
    create_table_artifact([{"batches_before": before, "batches_after": after}], key="compaction")
