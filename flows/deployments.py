"""Registering the deployments, and running them as they fall due."""

import contextlib
import fcntl
import re
from collections.abc import Callable
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from flows.orchestration.schedules import DeploymentPlan, planned
from infra import settings
from infra.digests import digest
from infra.errors import PlaytellError
from infra.network.offline import stay_offline
from infra.orchestration.access import Secret, make_private_folder
from infra.orchestration.runner import run_deployments
from infra.orchestration.session import prefect_session
from sim.lab import Job
from warehouse.storage.landing import Writer

_ANCHOR = datetime(2024, 1, 1)  # a Monday. Without one, `every` would count from each start.


def _deployment(name: str, plan: DeploymentPlan, workspace: str) -> Any:
    from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
    from prefect.schedules import Cron, Interval
    from prefect.types.entrypoint import EntrypointType

    from flows import scheduled

    flow, schedule, parameters = plan
    try:
        when = None
        if schedule.every:
            anchor = _ANCHOR.replace(tzinfo=ZoneInfo(schedule.timezone))
            when = Interval(schedule.every, anchor_date=anchor, timezone=schedule.timezone)
        elif schedule.cron:
            when = Cron(schedule.cron, timezone=schedule.timezone)
        return getattr(scheduled, flow).to_deployment(
            workspace if flow == name else f"{workspace}-{name}",
            schedule=when,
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
        limit = known.global_concurrency_limit
        if limit:
            client.update_global_concurrency_limit(
                limit.name, actions.GlobalConcurrencyLimitUpdate(active_slots=0)
            )


def _how_to_sign_in(secret: Secret) -> str:
    if secret.file:
        return (
            f"Sign in with the whole line in {secret.file}. "
            "Prefect's own commands take it as PREFECT_API_AUTH_STRING."
        )
    return "To sign in, use the value of PREFECT_SERVER_API_AUTH_STRING, set before `serve` starts."


def _environment_of_runs() -> dict[str, str]:
    """Pass on settings that runs cannot see in `playtell.toml`. An address may hold credentials."""
    values = {key: settings.setting(key) for key in ("base_url", "session_limit", "max_workers")}
    return {settings.variable(key): str(value) for key, value in values.items() if value}


def serve(job: Job, port: int, announce: Callable[[str], None]) -> None:
    """Serve until interrupted. Deployments are named after the workspace, so several can share a server."""
    plans, environment = planned(job), _environment_of_runs()
    Writer(job.workspace)
    stay_offline()
    label = f"{re.sub(r'[^A-Za-z0-9_-]', '-', job.workspace.name)}-{digest(str(job.workspace))[:4]}"
    deployments = [_deployment(name, plan, label) for name, plan in plans.items()]
    home = job.workspace / ".prefect"
    make_private_folder(home)
    empty = home / "runs"  # a `flows/` in the user's folder would hide ours from every run
    empty.mkdir(exist_ok=True)
    with (
        prefect_session(home, port=port) as server,
        contextlib.suppress(KeyboardInterrupt),
        (home / ".serving.lock").open("w") as lock,
    ):
        # If the lock is taken, another is serving, and the runs under way are its own.
        with contextlib.suppress(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            for deployment in deployments:
                _release(deployment)
        fcntl.flock(lock, fcntl.LOCK_SH)
        announce(f"Prefect: {server.address}")
        if server.secret:
            announce(_how_to_sign_in(server.secret))
        for (name, plan), deployment in zip(plans.items(), deployments, strict=True):
            schedule = plan.schedule
            when = schedule.cron or (schedule.every and f"every {schedule.every}") or "on request"
            announce(f"{name:11} {when:18} {deployment.full_name}")
        run_deployments(deployments, empty, environment)
