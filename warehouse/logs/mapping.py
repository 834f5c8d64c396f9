"""Which of a log's columns mean what."""

import unicodedata
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    model_validator,
)

from infra.errors import PlaytellError, first_problem
from warehouse.games.description import MAX_OPTIONS
from warehouse.logs.delimited import plain_name

DECLINED = "declined"
OUTCOMES_ONLY = "outcomes"  # the shape of a log of sessions, with no decisions

Name = Annotated[str, AfterValidator(plain_name)]
_listed = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
Names = Annotated[tuple[Name, ...], _listed, AfterValidator(lambda v: tuple(dict.fromkeys(v)))]


def _options(given: Any) -> Any:
    """From `A,B` or from a list, spelled as a log's cells are."""
    listed = given.split(",") if isinstance(given, str) else given
    if not isinstance(listed, list | tuple):
        return given
    spelled = (
        str(option).lower() if isinstance(option, bool) else str(option) for option in listed
    )
    return [unicodedata.normalize("NFC", option.strip()) for option in spelled]


_SHAPES = {
    "list": {"offered", "chosen"},
    "fixed": {"options", "chosen"},
    "flags": {"flag", "chosen"},
    "long": {"decision", "option", "picked"},
    "offer": {"offer", "picked"},
}
_SHAPE_FIELDS = {"attr"}.union(*_SHAPES.values())
# The `decisions` table, as `export` writes it.
OWN_RECORD = {
    "session": "session_id",
    "time": "t_s",
    "kind": "kind",
    "offered": "offered",
    "chosen": "chosen",
    "key": "seq",
}


class LogMapping(BaseModel):
    """Each field is the option of `playtell import` with the same name."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    player: Name
    session: Name | None = None
    time: Name | None = None
    kind: Name | None = None
    regime: Name | None = None
    state: Names = ()
    result: Names = ()
    key: Names = ()
    offered: Name | None = None
    options: Annotated[tuple[str, ...], BeforeValidator(_options)] = ()
    flag: dict[str, Name] = {}
    chosen: Name | None = None
    decision: Name | None = None
    option: Name | None = None
    picked: Name | None = None
    attr: Names = ()
    offer: str | None = None
    difficulty: Name | None = None
    measure: Name | None = None
    outcome: Name | None = None
    missing: Annotated[tuple[str, ...], _listed] = ()
    where: str | None = None
    split: str | None = None
    decimal: Literal[".", ","] | None = None
    time_format: str | None = None

    @property
    def shape(self) -> str | None:
        given = {name for name in _SHAPE_FIELDS - {"attr"} if getattr(self, name)}
        if not given and self.figures:
            return OUTCOMES_ONLY
        return next((shape for shape, fields in _SHAPES.items() if fields == given), None)

    @property
    def choice_columns(self) -> list[str]:
        named = self.offered, *self.flag.values(), self.chosen, self.option, self.picked
        return list(dict.fromkeys(filter(None, named)))

    @property
    def figures(self) -> list[str]:
        """The numbers that say how a session went."""
        return list(filter(None, [self.difficulty, self.measure]))

    @property
    def identity(self) -> dict[str, Any]:
        """The parts that decide which rows count as the same."""
        fields = {"player", "session", "regime", "time", "kind", "key", "decision"}
        return self.model_dump(mode="json", include=fields)

    @property
    def columns(self) -> list[str]:
        single = self.player, self.session, self.time, self.kind, self.regime, self.decision
        named = *filter(None, single), *self.choice_columns, *self.key, *self.values
        named += *self.figures, *filter(None, [self.outcome])
        return list(dict.fromkeys(named))

    @property
    def values(self) -> tuple[str, ...]:
        """The columns that are stored with a type: as numbers or as text."""
        return *self.state, *self.result, *self.attr

    @model_validator(mode="after")
    def _has_one_shape(self) -> Self:
        if self.shape is None:
            raise ValueError(
                "give one shape: --offered, --options or --flag with --chosen, "
                "--decision with --option and --picked, or --offer with --picked"
            )
        if (self.figures or self.outcome) and not (
            self.difficulty and self.measure and self.session
        ):
            raise ValueError(
                "--difficulty, --measure and --session go together, and --outcome with them"
            )
        if self.shape == OUTCOMES_ONLY and self.values:
            raise ValueError("--state and --result go with decisions")
        if self.attr and self.shape != "long":
            raise ValueError("--attr goes with --decision, --option and --picked")
        if self.offer == DECLINED:
            raise ValueError(f"--offer cannot be {DECLINED!r}, which means not taking it")
        if self.options and (len(set(self.options) - {""}) < max(len(self.options), 2)):
            raise ValueError("--options needs two or more different options, as in left,right")
        if both := set(self.result) & {*self.state, *self.attr}:
            raise ValueError(f"{min(both)!r} cannot be both a result and known before the choice")
        if max(len(self.flag), len(self.options)) > MAX_OPTIONS:
            raise ValueError(f"at most {MAX_OPTIONS:,} options can be on offer at once")
        if not all(self.columns):
            raise ValueError("a column's name is empty")
        return self


def with_saved(options: Mapping[str, Any], saved: Mapping[str, Any]) -> dict[str, Any]:
    """Options win over saved settings, and a shape replaces a saved one whole."""
    given = {name: value for name, value in options.items() if value not in (None, (), {})}
    if given.keys() & {"offered", "options", "flag", "decision", "offer"}:
        saved = {name: value for name, value in saved.items() if name not in _SHAPE_FIELDS}
    return {**saved, **given}


def is_own_record(fields: Mapping[str, Any]) -> bool:
    return "player" not in fields and not fields.keys() & _SHAPE_FIELDS


def checked(fields: Mapping[str, Any]) -> LogMapping:
    if "player" not in fields:
        raise PlaytellError("Say which column names the player: --player COL.")
    try:
        return LogMapping(**fields)
    except ValidationError as error:
        raise PlaytellError(f"Cannot map the log: {first_problem(error)}.") from None
