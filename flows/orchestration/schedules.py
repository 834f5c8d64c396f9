"""The `[schedules.NAME]` sections of `playtell.toml`."""

import itertools
import re
from datetime import timedelta
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator, model_validator

from flows.declaration import MODEL, Experiment
from flows.games import open_lab
from flows.registry import known_experiments
from infra import settings
from infra.buckets import is_in_bucket
from infra.disks import refuse_address
from infra.errors import PlaytellError, first_problem
from infra.llm.endpoint import Endpoint
from infra.llm.options import ModelOptions
from readers.choosing import entry_of
from sim.lab import Job
from sim.plugin.description import declared_name
from sim.plugin.source import read_source
from sim.presets import PRESETS
from warehouse.games.description import check_game_name
from warehouse.logs.arrivals import check_mapping

AuditPart = Literal["gridworld", "players", "llm", "chameleon"]
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}


def _absolute_if_file(name: str) -> str:
    return str(Path(name).expanduser().resolve()) if name.endswith(".py") else name


class Schedule(BaseModel):
    """One section. With neither `cron` nor `every`, the deployment runs only when it is asked to."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    cron: str | None = None
    every: timedelta | None = None
    timezone: str = "UTC"
    game: str | None = None
    preset: str | None = None

    @field_validator("every", mode="before")
    @classmethod
    def _spelled(cls, value: Any) -> timedelta:
        found = re.fullmatch(r"([1-9]\d{0,5}) ?([smhd])", str(value))
        if not found:
            raise ValueError('write a whole number and s, m, h or d, as in "15m"')
        number, unit = found.groups()
        return timedelta(**{_UNITS[unit]: int(number)})

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.cron and self.every:
            raise ValueError("give cron or every, not both")
        if self.preset not in (None, *PRESETS):
            raise ValueError(f"preset must be one of {', '.join(PRESETS)}")
        return self

    def parameters(self, job: Job) -> dict[str, Any]:
        """Give the flow's parameters. Runs start in another folder, so they get absolute paths."""
        game = _absolute_if_file(self.game or job.game)
        return {"job": job.model_copy(update={"game": game, "preset": self.preset or job.preset})}


class _ScheduleWithModel(Schedule):
    model: str | None = None
    max_cost: float | None = None
    max_tokens: int | None = None

    def capped_model(self) -> ModelOptions:
        model = ModelOptions.from_settings(
            model=self.model, max_cost=self.max_cost, max_tokens=self.max_tokens
        )
        if not (model and model.is_capped):
            raise PlaytellError(
                f"{settings.FILE}: a schedule that uses llm needs a model, and a cap on each run: "
                "max_cost or max_tokens."
            )
        Endpoint.from_settings().require_key()
        return model


class ReadingSchedule(_ScheduleWithModel):
    reader: str | None = None

    def parameters(self, job: Job) -> dict[str, Any]:
        parameters = super().parameters(job) | {
            "reader": self.reader and _absolute_if_file(self.reader),
            "every_game": not (self.game or self.reader or "game" in job.model_fields_set),
        }
        if self.reader and entry_of(self.reader).needs_model:
            traits = settings.game_settings(self.game or job.game).get("traits")
            parameters |= {"model": self.capped_model(), "traits": traits}
        return parameters


class AuditSchedule(_ScheduleWithModel):
    parts: list[AuditPart] = []

    def parameters(self, job: Job) -> dict[str, Any]:
        return super().parameters(job) | {
            "parts": self.parts,
            "model": self.capped_model() if "llm" in self.parts else None,
        }


class ImportSchedule(Schedule):
    game: str
    files: str  # a folder, a pattern or an s3:// prefix
    skip_bad: bool = False

    def parameters(self, job: Job) -> dict[str, Any]:
        is_file = self.game.endswith(".py")
        name = declared_name(read_source(Path(self.game).expanduser())) if is_file else self.game
        check_game_name(name)
        mapping = settings.game_settings(name).get("import")
        if not mapping:
            raise PlaytellError(
                f"{settings.FILE}: a scheduled import needs the mapping in [games.{name}.import]."
            )
        check_mapping(mapping)
        if not is_in_bucket(self.files):
            refuse_address(self.files)
        files = (
            self.files
            if is_in_bucket(self.files)
            else str(Path(self.files).expanduser().absolute())
        )
        return super().parameters(job) | {
            "game": name,
            "files": files,
            "mapping": mapping,
            "skip_bad": self.skip_bad,
        }


class DeploymentPlan(NamedTuple):
    """One deployment."""

    flow: str  # its name in `flows.scheduled`
    schedule: Schedule
    parameters: dict[str, Any]


# These are always deployed. Any other experiment is, if it has a section.
_STANDING = {
    "admission": Schedule,
    "reading": ReadingSchedule,
    "adaptation": Schedule,
    "audit": AuditSchedule,
    "compaction": Schedule,
}


def _is_import(name: str) -> bool:
    """Each folder or bucket has a section, such as `import` or `import-saga`."""
    return name.partition("-")[0] == "import"


def _plan(
    name: str, section: dict[str, Any], job: Job, declared: Experiment | None
) -> DeploymentPlan:
    if _is_import(name):  # Its game may have no logs yet, so there is no lab to open.
        arrivals = ImportSchedule(**section)
        return DeploymentPlan("importing", arrivals, arrivals.parameters(job))
    if name in _STANDING or not declared:
        schedule = _STANDING[name](**section)
        plan = DeploymentPlan(name, schedule, schedule.parameters(job))
    else:
        with_model = _ScheduleWithModel(**section)
        model = with_model.capped_model() if MODEL in declared.needs else None
        plan = DeploymentPlan(
            "experiment", with_model, with_model.parameters(job) | {"name": name, "model": model}
        )
    with open_lab(
        plan.parameters["job"].model_copy(update={"model": plan.parameters.get("model")})
    ) as lab:
        if declared and (plan.schedule.cron or plan.schedule.every):
            declared.check(lab)
    return plan


def planned(job: Job) -> dict[str, DeploymentPlan]:
    """Plan each deployment, by name. A schedule that could only fail is refused."""
    saved, known, plans = settings.setting("schedules"), known_experiments(), {}
    for name in itertools.filterfalse(_is_import, saved.keys() - _STANDING.keys() - known.keys()):
        names = ", ".join(dict.fromkeys([*_STANDING, "import", *sorted(known)]))
        raise PlaytellError(f"{settings.FILE}: unknown schedule {name!r}. Known: {names}.")
    for name in dict.fromkeys([*_STANDING, *saved]):
        try:
            plans[name] = _plan(name, saved.get(name, {}), job, known.get(name))
        except ValidationError as error:
            raise PlaytellError(
                f"{settings.FILE}, [schedules.{name}]: {first_problem(error)}."
            ) from None
    return plans
