"""What a director hands over, whichever director it is."""

import itertools
import statistics
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, model_validator

INTENSITY_TOLERANCE = 1.0


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Group(_Part):
    role: Literal["fodder", "strong", "elite"]
    count: int = Field(ge=1, le=6)


class Scene(_Part):
    intensity: float = Field(ge=1, le=10)
    intent: str = Field(min_length=1, max_length=200)
    groups: list[Group] = Field(min_length=1, max_length=6)


class Roster(_Part):
    fodder: Literal["drone", "dart"]
    elite: Literal["sniper", "warden"]


class Draft(_Part):
    """Validate with `context={"intensity": wanted}` to check the scenes' mean as well."""

    title: str = Field(min_length=1, max_length=60)
    world: str = Field(min_length=1, max_length=600)
    roster: Roster
    boss: str = Field(min_length=1, max_length=100)
    scenes: list[Scene] = Field(min_length=5, max_length=9)

    @model_validator(mode="after")
    def _builds_up(self, info: ValidationInfo) -> Self:
        intensities = [scene.intensity for scene in self.scenes]
        if any(later < earlier for earlier, later in itertools.pairwise(intensities)):
            raise ValueError("scenes: intensity must never fall from one scene to the next")
        wanted, mean = (info.context or {}).get("intensity"), statistics.fmean(intensities)
        if wanted is not None and abs(mean - wanted) > INTENSITY_TOLERANCE:
            raise ValueError(f"scenes: the mean intensity is {mean:.1f}, and should be {wanted}")
        return self
