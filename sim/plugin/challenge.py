"""A plug-in's `CHALLENGE`, and the levels that its knob gives."""

import inspect
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, TypeAdapter, ValidationError

from infra.errors import PlaytellError, first_problem
from infra.files import read_text
from sim.contract import PlainLevel
from sim.plugin.recording import SessionLog
from sim.plugin.source import PlugInSource, loaded
from warehouse.games.description import KNOB, Challenge

_Difficulty = Annotated[float, Field(ge=0, le=1)]


class _Declared(BaseModel):
    model_config = ConfigDict(extra="forbid")

    measure: str
    band: tuple[FiniteFloat, FiniteFloat]
    lost: str | None = None


class _LevelFile(BaseModel):
    difficulty: _Difficulty


def declared_challenge(source: PlugInSource) -> Challenge | None:
    module, file = loaded(source), Path(source.path).name
    given = getattr(module, "CHALLENGE", None)
    if not (isinstance(given, dict) and {"measure", "band"} & given.keys()):
        return None  # the name may be the game's own, for something else
    play = getattr(module, "play", None)
    knob = inspect.signature(play).parameters.get("difficulty") if callable(play) else None
    if not knob:
        raise PlaytellError(
            f"{file} has a CHALLENGE, so it needs play(traits, rng, log, difficulty=0.5)."
        )
    try:
        declared = _Declared.model_validate(module.CHALLENGE)
    except ValidationError as error:
        raise PlaytellError(f"{file}, CHALLENGE: {first_problem(error)}.") from None
    low, high = declared.band
    if low >= high:
        raise PlaytellError(f"{file}, CHALLENGE: a band is (low, high), with low the smaller.")
    try:
        usual = TypeAdapter(_Difficulty).validate_python(
            0.5 if knob.default is knob.empty else knob.default
        )
    except ValidationError:
        raise PlaytellError(
            f"{file}: the default difficulty of play must be from 0 to 1."
        ) from None
    return Challenge(usual=usual, **declared.model_dump())


def as_played(
    source: PlugInSource, challenge: Challenge, trials: Sequence[SessionLog]
) -> Challenge:
    """Check that the trial sessions have the measure, and see whether it is a yes or no."""
    names = dict.fromkeys(name for played in trials for name in played.measures)
    returned = [name for name in names if name != KNOB]
    if challenge.measure not in returned:
        raise PlaytellError(
            f"{Path(source.path).name}, CHALLENGE: {challenge.measure!r} is not among the measures that play "
            f"returns: {', '.join(returned[:20]) or 'it returned none'}."
        )
    values = {played.measures.get(challenge.measure) for played in trials}
    low, high = challenge.band
    is_yes_or_no = values <= {0, 1, None} and low > 0 and high < 1
    return challenge.model_copy(update={"is_yes_or_no": is_yes_or_no})


def level_named(name: str) -> PlainLevel | None:
    """Find the level with a name such as `difficulty-0.3`, or in a file that `generate` wrote."""
    match = re.fullmatch(r"difficulty-([\d.]+)", name)
    try:
        if match:
            return PlainLevel.at(_LevelFile.model_validate({"difficulty": match[1]}).difficulty)
        if Path(name).is_file():
            return PlainLevel.at(
                _LevelFile.model_validate_json(
                    read_text(Path(name), "level file", 100_000)
                ).difficulty
            )
    except ValidationError as error:
        raise PlaytellError(f"The level {name}: {first_problem(error)}.") from None
    return None
