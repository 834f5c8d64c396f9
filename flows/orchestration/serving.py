"""Registering the deployments, and running them as they fall due."""

import contextlib
import fcntl
import os
import re
from collections.abc import Callable
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from flows.orchestration.schedules import Plan, planned
from infra import settings
from infra.digests import digest
from infra.errors import PlaytellError
from infra.orchestration.session import prefect_session, prepare_prefect
from sim.lab import Job
from warehouse.storage.landing import Writer

_AT_ONCE = 2  # so that a long run does not hold up all the others
_POLL_S = 3
_ANCHOR = datetime(2024, 1, 1)  # a Monday. Without one, `every` would count from each start.


def _deployment(name: str, plan: Plan, workspace: str) -> Any:
    from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
    from prefect.schedules import Cron, Interval
    from prefect.types.entrypoint import EntrypointType

    from flows import scheduled

    flow, schedule, parameters = plan
    try:
        when = Cron(schedule.cron, timezone=schedule.timezone) if schedule.cron else None
        return getattr(scheduled, flow).to_deployment(
            workspace if flow == name else f"{workspace}-{name}",
            schedule=Interval(
                schedule.every,
                anchor_date=_ANCHOR.replace(tzinfo=ZoneInfo(schedule.timezone)),
                timezone=schedule.timezone,
            )
            if schedule.every
            else when,
            parameters=parameters,
            concurrency_limit=ConcurrencyLimitConfig(
                limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW
            ),
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
    except (ValueError, KeyError) as error:
        cause = str(error).split("Value error, ")[-1].split(" [type=")[0].splitlines()[0]
        raise PlaytellError(f"{settings.FILE}, [schedules.{name}]: {cause}") from None


def _release(deployment: Any) -> None:
    """End the runs that a killed `serve` left under way, and free the slot that they hold."""
    from prefect import get_client
    from prefect.client.schemas import actions, filters
    from prefect.client.schemas.objects import StateType
    from prefect.exceptions import ObjectNotFound
    from prefect.states import Crashed

    with get_client(sync_client=True) as client, contextlib.suppress(ObjectNotFound):
        known = client.read_deployment_by_name(deployment.full_name)
        under_way = [StateType.PENDING, StateType.RUNNING, StateType.CANCELLING]
        for run in client.read_flow_runs(
            deployment_filter=filters.DeploymentFilter(
                id=filters.DeploymentFilterId(any_=[known.id])
            ),
            flow_run_filter=filters.FlowRunFilter(
                state=filters.FlowRunFilterState(
                    type=filters.FlowRunFilterStateType(any_=under_way)
                )
            ),
        ):
            client.set_flow_run_state(
                run.id, Crashed(message="`serve` was stopped during it."), force=True
            )
        if limit := known.global_concurrency_limit:
            client.update_global_concurrency_limit(
                limit.name, actions.GlobalConcurrencyLimitUpdate(active_slots=0)
            )


def serve(job: Job, port: int, announce: Callable[[str], None]) -> None:
    """Until it is interrupted. Deployments are named after the workspace, so that several can share a server."""
    plans, home = planned(job), job.workspace / ".prefect"
    if url := settings.setting("base_url"):
        os.environ["OPENAI_BASE_URL"] = url
    Writer(job.workspace)
    os.environ.setdefault("PREFECT_LOGGING_LEVEL", "INFO")  # each run's start, end and failure
    prepare_prefect(home)
    label = f"{re.sub(r'[^A-Za-z0-9_-]', '-', job.workspace.name)}-{digest(str(job.workspace))[:4]}"
    deployments = [_deployment(name, plan, label) for name, plan in plans.items()]
    (empty := home / "runs").mkdir(parents=True, exist_ok=True)
    # A `flows/` in the user's folder would hide ours from every run.
    with (
        prefect_session(home, port=port) as api,
        contextlib.chdir(empty),
        contextlib.suppress(KeyboardInterrupt),
        (home / ".serving.lock").open("w") as lock,
    ):
        import prefect

        with contextlib.suppress(
            BlockingIOError
        ):  # else another is serving, and the runs are its own
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            for deployment in deployments:
                _release(deployment)
        fcntl.flock(lock, fcntl.LOCK_SH)
        announce(f"Prefect: {api.removesuffix('/api')}")
        for (name, (_, schedule, _)), deployment in zip(plans.items(), deployments, strict=True):
            when = schedule.cron or (schedule.every and f"every {schedule.every}") or "on request"
            announce(f"{name:11} {when:18} {deployment.full_name}")
        prefect.serve(
            *deployments, limit=_AT_ONCE, query_seconds=_POLL_S, print_starting_message=False
        )
