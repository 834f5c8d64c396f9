"""The bodies of the service's requests and answers."""

from pydantic import BaseModel, ConfigDict, Field

from warehouse.events.forms import GameEvent, Moment, Name

MAX_EVENTS = 5000
MAX_LEVELS = 5000


class EventBatch(BaseModel):
    model_config = ConfigDict(extra="forbid")

    events: list[GameEvent] = Field(max_length=MAX_EVENTS, fail_fast=True)


class Acknowledgement(BaseModel):
    stored: int
    repeated: int = Field(description="Events whose ids had been seen, and which changed nothing.")
    forgotten: int = Field(
        description="Events of players who have been forgotten, which were not stored."
    )


class TraitEstimate(BaseModel):
    estimate: float
    lo: float | None = Field(description="The lower end of the 90% credible interval.")
    hi: float | None


class PlayerTraits(BaseModel):
    traits: dict[str, TraitEstimate]
    policy: str | None = Field(
        None, description="Which of a plug-in's `PLAYERS` the traits are of, if it has several."
    )


class NextRequest(BaseModel):
    """With `levels`, it asks for one of those. Without, it asks for a difficulty."""

    model_config = ConfigDict(extra="forbid")

    levels: list[str | int] | None = Field(None, min_length=1, max_length=MAX_LEVELS)
    target: float = Field(0.65, gt=0, lt=1, description="The chance of winning to aim at.")
    session: Name | None = Field(
        None, description="The session that it is for. By default, that of the last attempt."
    )
    time: Moment | None = Field(None, description="When it is asked for. By default, now.")


class Recommendation(BaseModel):
    level: str | int | None = Field(None, description="One of `levels`, as it was given.")
    win_chance: float | None = None
    difficulty: float | None = None
    arm: str | None = Field(None, description="The player's arm, if the game has an experiment.")
