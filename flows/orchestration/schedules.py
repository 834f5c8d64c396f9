"""The `[schedules.NAME]` sections of `playtell.toml`."""

import re
from datetime import timedelta
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator, model_validator

from sim.lab import Job
from sim.presets import PRESETS
from infra import settings
from infra.errors import PlaytellError, first_problem
from infra.llm.endpoint import Endpoint
from infra.llm.options import ModelOptions
from readers.registry import check_readers

AuditPart = Literal["gridworld", "players", "llm", "chameleon"]
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}


class Schedule(BaseModel):
    """With neither `cron` nor `every`, the deployment runs only when it is asked to."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    cron: str | None = None
    every: timedelta | None = None
    timezone: str = "UTC"
    game: str | None = None
    preset: str | None = None

    @field_validator("every", mode="before")
    @classmethod
    def _spelled(cls, value: Any) -> timedelta:
        if not (found := re.fullmatch(r"([1-9]\d{0,5}) ?([smhd])", str(value))):
            raise ValueError('write a whole number and s, m, h or d, as in "15m"')
        return timedelta(**{_UNITS[found[2]]: int(found[1])})

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.cron and self.every:
            raise ValueError("give cron or every, not both")
        if self.preset not in (None, *PRESETS):
            raise ValueError(f"preset must be one of {', '.join(PRESETS)}")
        return self

    def parameters(self, job: Job) -> dict[str, Any]:
        """Runs start in another folder, so they are given whole paths and every setting."""
        game = self.game or job.game
        game = str(Path(game).expanduser().resolve()) if game.endswith(".py") else game
        return {"job": job.model_copy(update={"game": game, "preset": self.preset or job.preset})}


class _Spending(Schedule):
    model: str | None = None
    max_cost: float | None = None
    max_tokens: int | None = None

    def _model(self) -> ModelOptions:
        given = {
            name: settings.setting(name, getattr(self, name, None)) for name in settings.OF_MODELS
        }
        if not given["model"] or given["max_cost"] is given["max_tokens"] is None:
            raise PlaytellError(
                f"{settings.FILE}: a schedule that uses llm needs a model, and a cap on each run: "
                "max_cost or max_tokens."
            )
        Endpoint.from_settings().require_key()
        return ModelOptions(**{name: value for name, value in given.items() if value is not None})


class ReadingSchedule(_Spending):
    reader: str | None = None

    def parameters(self, job: Job) -> dict[str, Any]:
        check_readers([self.reader] if self.reader else [], also=["llm"])
        parameters = super().parameters(job) | {"reader": self.reader}
        if self.reader == "llm":
            traits = settings.game_settings(self.game or job.game).get("traits")
            parameters |= {"model": self._model(), "traits": traits}
        return parameters


class AuditSchedule(_Spending):
    parts: list[AuditPart] = []

    def parameters(self, job: Job) -> dict[str, Any]:
        return super().parameters(job) | {
            "parts": self.parts,
            "model": self._model() if "llm" in self.parts else None,
        }


_KINDS = {
    "admission": Schedule,
    "reading": ReadingSchedule,
    "adaptation": Schedule,
    "audit": AuditSchedule,
    "compaction": Schedule,
}


def planned(job: Job) -> dict[str, tuple[Schedule, dict[str, Any]]]:
    """Each deployment's schedule and parameters."""
    saved, plans = settings.sections("schedules"), {}
    for name in saved.keys() - _KINDS.keys():
        raise PlaytellError(
            f"{settings.FILE}: unknown schedule {name!r}. Known: {', '.join(_KINDS)}."
        )
    for name, kind in _KINDS.items():
        try:
            schedule = kind(**saved.get(name, {}))
            plans[name] = schedule, schedule.parameters(job)
        except ValidationError as error:
            raise PlaytellError(
                f"{settings.FILE}, [schedules.{name}]: {first_problem(error)}."
            ) from None
    return plans
