"""An experiment in `playtell.toml`, which splits a game's players between arms."""

import functools
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from infra import settings
from infra.digests import derive_seed
from infra.errors import PlaytellError, first_problem

_SEED_RANGE = 16**13  # of `derive_seed`


class ArmSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    share: float = Field(1, gt=0, allow_inf_nan=False)  # relative to the other arms'
    adapt: bool = True
    target: float | None = Field(None, gt=0, lt=1)  # in place of the request's
    difficulty: float | None = Field(None, ge=0, le=1)  # for a knob that is not adapted

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.adapt and self.difficulty is not None:
            raise ValueError("difficulty goes with adapt = false")
        if not self.adapt and self.target is not None:
            raise ValueError("target goes with an arm that adapts")
        return self


class LiveExperiment(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str = Field(min_length=1)
    arms: dict[str, ArmSettings] = Field(min_length=2, max_length=12)

    @functools.cached_property
    def shares(self) -> dict[str, float]:
        """In order of the arms' names, so that reordering the file moves nobody."""
        total = sum(arm.share for arm in self.arms.values())
        return {name: self.arms[name].share / total for name in sorted(self.arms)}

    def arm_of(self, game: str, player: str) -> str:
        """By a hash, so it is the same on every server and every day, and independent of other experiments."""
        place = derive_seed("arm", game, self.name, player) / _SEED_RANGE
        for name, share in self.shares.items():
            place -= share
            if place < 0:
                return name
        return max(self.shares)


def live_experiments() -> dict[str, LiveExperiment]:
    """By game."""
    experiments = {}
    for game in settings.setting("games"):
        section = settings.game_settings(game).get("experiment")
        where = f"{settings.FILE}, [games.{game}.experiment]"
        try:
            if section is not None:
                experiments[game] = LiveExperiment(**section)
        except ValidationError as error:
            raise PlaytellError(f"{where}: {first_problem(error)}.") from None
    return experiments
