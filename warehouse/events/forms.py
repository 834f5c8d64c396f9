"""What an event may hold. Whatever passes these checks can be imported, so nothing acknowledged is refused."""

import re
import unicodedata
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    model_validator,
)

from warehouse.games.description import MAX_OPTIONS
from warehouse.query.decisions import column_key

MAX_NAME_LENGTH = 200
MAX_COLUMNS = 100  # of state, results and attributes, for one game
_MOST_ATTEMPTS = 1_000_000
_EARLIEST = datetime(1990, 1, 1, tzinfo=UTC)
_LATEST = datetime(2200, 1, 1, tzinfo=UTC)
# These mirror the macros `tidy` and `known`, and the check for lost digits, by which the importer reads a cell.
_INVISIBLE = re.compile("[\u200b\ufeff]")
_MISSING = re.compile(r"#?n/?a|nan|null|-|\\n|-?inf(inity)?|#[a-z/0]+[!?]", re.IGNORECASE)
_ROUNDED = re.compile(r"\d([.,]\d+)?[eE]\+\d\d|\d{17,}\.0")
_POINT_ZERO = re.compile(r"^(\d+)\.0+$")

Stream = Literal["attempts", "decisions", "outcomes", "recommendations"]
ATTEMPTS: Stream = "attempts"
DECISIONS: Stream = "decisions"
OUTCOMES: Stream = "outcomes"
RECOMMENDATIONS: Stream = "recommendations"
# For each stream of events, the fields that it needs and those that it may have.
_FIELDS: dict[Stream, tuple[set[str], set[str]]] = {
    ATTEMPTS: ({"level", "won"}, {"attempts", "topic"}),
    DECISIONS: ({"offered", "chosen"}, {"kind", "state", "result", "attr"}),
    OUTCOMES: ({"difficulty"}, {"measure", "outcome"}),
}
_COMMON = {"id", "player", "session", "regime", "time"}


def stored_name(given: object) -> str:
    """Spell a name as `import` stores it."""
    return " ".join(_INVISIBLE.sub("", unicodedata.normalize("NFC", str(given))).split())


def level_name(given: object) -> str:
    """A table that has passed through floating-point numbers writes level 12 as 12.0."""
    return _POINT_ZERO.sub(r"\1", stored_name(given))


def checked_name(given: Any) -> str:
    """A name is text, or a whole number."""
    is_whole = type(given) is int or (
        type(given) is float and given.is_integer() and abs(given) < 2**53
    )
    if not (isinstance(given, str) or is_whole):
        raise ValueError("it must be text or a whole number")
    name = stored_name(int(given) if is_whole else given)
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        raise ValueError(f"it must have from 1 to {MAX_NAME_LENGTH} characters")
    if not name.isprintable() and any(unicodedata.category(one) in ("Cc", "Cs") for one in name):
        raise ValueError("it holds a control character")
    if _ROUNDED.fullmatch(name):
        raise ValueError("it was written as a rounded number, and has lost digits")
    return name


def _level(name: str) -> str:
    if _MISSING.fullmatch(name):
        raise ValueError(f"{name!r} stands for a missing value")
    return level_name(name)


def _dated(moment: datetime) -> datetime:
    moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    if not _EARLIEST < moment < _LATEST:
        raise ValueError("it must be a date and time, or a Unix time")
    return moment


def _cell(given: Any) -> Any:
    """Yes and no become numbers."""
    if isinstance(given, bool | int | float):
        return given
    if given is None or (isinstance(given, str) and _MISSING.fullmatch(given.strip() or "-")):
        return None
    return checked_name(given)


def _keyed(fields: Any) -> Any:
    """Columns' names match in any case and spacing."""
    if not isinstance(fields, dict):
        return fields
    keyed = {column_key(checked_name(name)): value for name, value in fields.items()}
    if len(keyed) < len(fields):
        raise ValueError("two names differ only in case or spacing")
    if any(name.startswith("event_") or "{" in name for name in keyed):
        raise ValueError("a name may not start with event_, or hold a brace")
    return keyed


Name = Annotated[str, BeforeValidator(checked_name, json_schema_input_type=str | int)]
LevelName = Annotated[Name, AfterValidator(_level)]
Moment = Annotated[datetime, AfterValidator(_dated)]
_Cell = Annotated[FiniteFloat | str | None, Field(union_mode="smart"), BeforeValidator(_cell)]
_Cells = Annotated[dict[str, _Cell], BeforeValidator(_keyed), Field(max_length=MAX_COLUMNS)]
_Attributes = Annotated[
    dict[str, list[_Cell]], BeforeValidator(_keyed), Field(max_length=MAX_COLUMNS)
]


class GameEvent(BaseModel):
    """An attempt has `level` and `won`, a decision has `offered` and `chosen`, and a session has `difficulty`."""

    model_config = ConfigDict(extra="forbid")

    id: Name = Field(
        description="Unique within the game. An event whose id was seen before changes nothing."
    )
    player: Name
    session: Name | None = None
    regime: Name | None = None
    time: Moment | None = Field(None, description="By default, when the service receives it.")

    level: LevelName | None = None
    won: bool | int | None = Field(
        None, description="Yes or no. With `attempts`, the number of wins."
    )
    attempts: int | None = Field(None, ge=1, le=_MOST_ATTEMPTS)
    topic: LevelName | None = None

    offered: list[Name] | None = Field(None, min_length=1, max_length=MAX_OPTIONS)
    chosen: Name | None = None
    kind: Name | None = None
    state: _Cells | None = None
    result: _Cells | None = None
    attr: _Attributes | None = Field(
        None, description="For each attribute, a value for each option on offer."
    )

    difficulty: float | None = Field(None, ge=0, le=1)
    measure: FiniteFloat | None = None
    outcome: LevelName | None = None

    @property
    def stream(self) -> Stream:
        return ATTEMPTS if self.level else DECISIONS if self.offered else OUTCOMES

    def _check_decision(self, offered: list[str]) -> None:
        if len(set(offered)) < len(offered):
            raise ValueError("an option is offered twice")
        if self.chosen not in offered:
            raise ValueError(f"{self.chosen!r} was chosen but not offered")
        if any(len(values) != len(offered) for values in (self.attr or {}).values()):
            raise ValueError("each attr needs a value for each option on offer")

    @model_validator(mode="after")
    def _has_one_shape(self) -> Self:
        given = {
            name for name in self.model_fields_set if getattr(self, name) is not None
        } - _COMMON
        needed, allowed = _FIELDS[self.stream]
        if not needed <= given:
            raise ValueError("give level and won, or offered and chosen, or difficulty and measure")
        if others := given - needed - allowed:
            raise ValueError(f"{min(others)} does not go with {' and '.join(sorted(needed))}")
        if self.won is not None and not 0 <= self.won <= (self.attempts or 1):
            raise ValueError("won must be true or false, or a count of wins from 0 to attempts")
        if column_key(self.player) == "event_player":  # Its row would pass for a header.
            raise ValueError(f"a player cannot be called {self.player}")
        if self.offered:
            self._check_decision(self.offered)
        if self.stream == OUTCOMES and self.measure is None and not self.outcome:
            raise ValueError("a session needs a measure or an outcome")
        return self

    def columns(self) -> list[tuple[str, bool]]:
        """Each of its values of state, results and attributes, as in `state hp`, with whether it is a number."""
        cells = [(f"state {name}", cell) for name, cell in (self.state or {}).items()]
        cells += [(f"result {name}", cell) for name, cell in (self.result or {}).items()]
        cells += [(f"attr {name}", cell) for name, own in (self.attr or {}).items() for cell in own]
        return [(key, not isinstance(cell, str)) for key, cell in cells if cell is not None]
