"""Which of a log's columns mean what."""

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
from warehouse.game import MAX_OPTIONS
from warehouse.logs.delimited import plain_name

DECLINED = "declined"

Name = Annotated[str, AfterValidator(plain_name)]
_listed = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
Names = Annotated[tuple[Name, ...], _listed, AfterValidator(lambda v: tuple(dict.fromkeys(v)))]

_SHAPES = {
    "list": {"offered", "chosen"},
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
    key: Names = ()
    offered: Name | None = None
    flag: dict[str, Name] = {}
    chosen: Name | None = None
    decision: Name | None = None
    option: Name | None = None
    picked: Name | None = None
    attr: Names = ()
    offer: str | None = None
    missing: Annotated[tuple[str, ...], _listed] = ()
    where: str | None = None
    split: str | None = None
    decimal: Literal[".", ","] | None = None
    time_format: str | None = None

    @property
    def shape(self) -> str | None:
        given = {name for name in _SHAPE_FIELDS - {"attr"} if getattr(self, name)}
        return next((shape for shape, fields in _SHAPES.items() if fields == given), None)

    @property
    def choice_columns(self) -> list[str]:
        named = self.offered, *self.flag.values(), self.chosen, self.option, self.picked
        return list(dict.fromkeys(filter(None, named)))

    @property
    def identity(self) -> dict[str, Any]:
        """The parts that decide which rows count as the same."""
        fields = {"player", "session", "regime", "time", "kind", "key", "decision"}
        return self.model_dump(mode="json", include=fields)

    @property
    def columns(self) -> list[str]:
        single = self.player, self.session, self.time, self.kind, self.regime, self.decision
        named = *filter(None, single), *self.choice_columns, *self.state, *self.key, *self.attr
        return list(dict.fromkeys(named))

    @model_validator(mode="after")
    def _has_one_shape(self) -> Self:
        if self.shape is None:
            raise ValueError(
                "give one shape: --offered with --chosen, --flag with --chosen, "
                "--decision with --option and --picked, or --offer with --picked"
            )
        if self.attr and self.shape != "long":
            raise ValueError("--attr goes with --decision, --option and --picked")
        if self.offer == DECLINED:
            raise ValueError(f"--offer cannot be {DECLINED!r}, which means not taking it")
        if len(self.flag) > MAX_OPTIONS:
            raise ValueError(f"at most {MAX_OPTIONS:,} options can be on offer at once")
        if not all(self.columns):
            raise ValueError("a column's name is empty")
        return self


def with_saved(options: Mapping[str, Any], saved: Mapping[str, Any]) -> dict[str, Any]:
    """Options win over saved settings, and a shape replaces a saved one whole."""
    given = {name: value for name, value in options.items() if value not in (None, (), {})}
    if given.keys() & {"offered", "flag", "decision", "offer"}:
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
