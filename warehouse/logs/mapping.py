"""The mapping: the user's statement of what each of a log's columns means."""

import codecs
import unicodedata
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, TypeVar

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
from warehouse.logs.files.paths import path_names
from warehouse.names import plain_name

DECLINED = "declined"
OUTCOMES_ONLY = "outcomes"  # the shape of a log of sessions, with no decisions
ATTEMPTS = "attempts"  # the shape of a log of who tried which level, and whether they won
PEOPLE = "people"  # the shape of a table with a row for each person
AS_ROWS = "rows"  # as --order, in place of a column

Name = Annotated[str, AfterValidator(plain_name)]
_listed = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
Names = Annotated[tuple[Name, ...], _listed, AfterValidator(lambda v: tuple(dict.fromkeys(v)))]


def _options(given: Any) -> Any:
    """Parse options from `A,B` or from a list, and spell them as a log's cells are spelled."""
    listed = given.split(",") if isinstance(given, str) else given
    if not isinstance(listed, list | tuple):
        return given
    spelled = (
        str(option).lower() if isinstance(option, bool) else str(option) for option in listed
    )
    return [unicodedata.normalize("NFC", option.strip()) for option in spelled]


def _encoding(name: str) -> str:
    try:
        b"a".decode(name, "replace")
    except LookupError:
        raise ValueError(f"{name!r} is not one. Try utf-8, cp1252 or shift_jis") from None
    standard = codecs.lookup(name).name
    return "utf-8-sig" if standard == "utf-8" else standard


def _as_text(given: Any) -> Any:
    return (
        {str(key): str(value) for key, value in given.items()}
        if isinstance(given, Mapping)
        else given
    )


Texts = Annotated[dict[str, str], BeforeValidator(_as_text)]
OPTION = "{option}"  # in a column's name, it makes a pattern for a column of each option
_OFFERS = {"offered", "options", "flag", "when"}  # with --chosen, any of these add up to the offer
_SHAPES = {"long": {"decision", "option", "picked"}, "offer": {"offer", "picked"}}
_OF_ATTEMPTS = {"level", "won", "attempts", "topic"}  # of which the first two are needed
_OF_PEOPLE = {"people", "player", "where", "decimal", "encoding", "from_path", "query"}
_SHAPE_FIELDS = {"attr", "chosen"}.union(_OFFERS, _OF_ATTEMPTS, *_SHAPES.values())
# The mapping for playtell's own `decisions` table, as `export` writes it.
OWN_RECORD = {
    "session": "session_id",
    "time": "t_s",
    "order": "seq",
    "kind": "kind",
    "offered": "offered",
    "chosen": "chosen",
    "key": "seq",
}


class FileOptions(BaseModel):
    """The options that say how the files become one table."""

    encoding: Annotated[str, AfterValidator(_encoding)] | None = None
    from_path: str | None = None
    query: str | None = None


class LogMapping(FileOptions):
    """A whole mapping. Each field is the option of `playtell import` with the same name."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    player: Name
    people: bool = False
    session: Name | None = None
    time: Name | None = None
    order: Name | None = None
    kind: Name | None = None
    regime: Name | None = None
    state: Names = ()
    result: Names = ()
    key: Names = ()
    offered: Name | None = None
    options: Annotated[tuple[str, ...], BeforeValidator(_options)] = ()
    flag: dict[str, Name] = {}
    when: Texts = {}
    code: Texts = {}
    chosen: Name | None = None
    decision: Name | None = None
    option: Name | None = None
    picked: Name | None = None
    attr: Names = ()
    offer: str | None = None
    level: Name | None = None
    won: Name | None = None
    attempts: Name | None = None
    topic: Name | None = None
    difficulty: Name | None = None
    measure: Name | None = None
    outcome: Name | None = None
    missing: Annotated[tuple[str, ...], _listed] = ()
    where: str | None = None
    split: str | None = None
    decimal: Literal[".", ","] | None = None
    time_format: str | None = None
    repeats: Literal["same", "different"] | None = None

    @property
    def shape(self) -> str | None:
        """One of `wide`, `long`, `offer`, `attempts`, `outcomes` and `people`, or None if the options fit none."""
        if self.people:
            return PEOPLE
        given = {name for name in _SHAPE_FIELDS - {"attr"} if getattr(self, name)}
        if not given and self.figures:
            return OUTCOMES_ONLY
        if {"level", "won"} <= given <= _OF_ATTEMPTS:
            return ATTEMPTS
        if "chosen" in given and given & _OFFERS and given <= {"chosen", *_OFFERS}:
            return "wide"
        return next((shape for shape, fields in _SHAPES.items() if fields == given), None)

    @property
    def choice_columns(self) -> list[str]:
        named = self.offered, *self.flag.values(), self.chosen, self.option, self.picked, self.level
        return list(dict.fromkeys(name for name in named if name and OPTION not in name))

    @property
    def attempt_columns(self) -> list[str]:
        """The columns that say more of an attempt than its level."""
        return list(filter(None, [self.won, self.attempts, self.topic]))

    @property
    def figures(self) -> list[str]:
        """The columns of numbers that say how a session went."""
        return list(filter(None, [self.difficulty, self.measure]))

    @property
    def identity(self) -> dict[str, Any]:
        """The parts of the mapping that decide which rows count as the same."""
        fields = {"player", "session", "regime", "time", "kind", "key", "decision"}
        return self.model_dump(mode="json", include=fields)

    @property
    def offer_definition(self) -> dict[str, Any]:
        if self.shape == ATTEMPTS:
            return self.model_dump(mode="json", include=_OF_ATTEMPTS)
        return self.model_dump(mode="json", include={*_OFFERS, "code", "offer", "split"})

    @property
    def columns(self) -> list[str]:
        """Every column that the mapping names, apart from patterns."""
        single = self.player, self.session, self.time, self.kind, self.regime, self.decision
        named = *filter(None, single), *self.choice_columns, *self.key, *self.values
        named += (
            *self.attempt_columns,
            *self.figures,
            *filter(None, [self.outcome, self.order_column]),
        )
        return list(dict.fromkeys(name for name in named if OPTION not in name))

    @property
    def values(self) -> tuple[str, ...]:
        """The columns that are stored with a type: as numbers or as text."""
        return *self.state, *self.result, *self.attr

    @property
    def values_by_table(self) -> dict[str, tuple[str, ...]]:
        """The columns of `values`, keyed by the field of a game's description that names their table."""
        return {"state_table": self.state, "results_table": self.result, "options_table": self.attr}

    @property
    def order_column(self) -> str | None:
        return None if self.order == AS_ROWS else self.order

    @property
    def is_keyed(self) -> bool:
        return bool(self.key or self.decision)

    @model_validator(mode="after")
    def _has_one_shape(self) -> Self:
        if self.people and (unused := self.model_fields_set - _OF_PEOPLE):
            raise ValueError(f"--{min(unused)} does not go with --people, which keeps every column")
        if self.level and not self.won:
            raise ValueError(
                "--level goes with --won. If every row ends in a win, add such a column: "
                "--query 'SELECT *, 1 AS won FROM log' --won won"
            )
        if self.shape is None:
            raise ValueError(
                "give one shape: --offered, --options, --flag or --when with --chosen, "
                "--decision with --option and --picked, --offer with --picked, or --level with --won"
            )
        if self.shape == ATTEMPTS and (self.kind or self.code or self.figures):
            raise ValueError("--kind, --code, --difficulty and --measure do not go with --level")
        if self.shape == ATTEMPTS and len({self.level, self.won, self.attempts}) < 3:
            raise ValueError("--level, --won and --attempts each need a column of their own")
        if (self.figures or self.outcome) and not (
            self.difficulty and self.measure and self.session
        ):
            raise ValueError(
                "--difficulty, --measure and --session go together, and --outcome with them"
            )
        if self.shape == OUTCOMES_ONLY and self.values:
            raise ValueError("--state and --result go with decisions")
        if any(self.shape != ("wide" if OPTION in name else "long") for name in self.attr):
            raise ValueError(
                "--attr goes with --decision, --option and --picked, or is a pattern such as 'price_{option}'"
            )
        if any(OPTION in name for name in (*self.state, *self.result)):
            raise ValueError("only --offered and --attr can be patterns")
        if len(self.attr) > len({*map(stored_name, self.attr)} - {""}):
            raise ValueError("each --attr needs a name of its own beside {option}")
        if self.offer == DECLINED:
            raise ValueError(f"--offer cannot be {DECLINED!r}, which means not taking it")
        least = 1 if self.offered or self.flag or self.when else 2
        if self.options and (len(set(self.options) - {""}) < max(len(self.options), least)):
            raise ValueError("--options needs two or more different options, as in left,right")
        if both := set(self.result) & {*self.state, *self.attr}:
            raise ValueError(f"{min(both)!r} cannot be both a result and known before the choice")
        if max(len(self.flag), len(self.options)) > MAX_OPTIONS:
            raise ValueError(f"at most {MAX_OPTIONS:,} options can be on offer at once")
        if not all(self.columns):
            raise ValueError("a column's name is empty")
        return self


Form = TypeVar("Form", bound=FileOptions)


def stored_name(name: str) -> str:
    """Give the name under which a column, or the attribute that a pattern stands for, is stored."""
    return plain_name(name.replace(OPTION, "_")).strip("_.") if OPTION in name else name


def with_saved(options: Mapping[str, Any], saved: Mapping[str, Any]) -> dict[str, Any]:
    """Merge options with a saved mapping. Options win, and a shape replaces the saved shape whole."""
    given = {name: value for name, value in options.items() if value not in (None, (), {}, False)}
    if given.get("people"):  # the saved mapping is of the logs, which are other files
        return {name: saved[name] for name in saved.keys() & {"player"}} | given
    if given.keys() & {*_OFFERS, "decision", "offer", "level"}:
        saved = {name: value for name, value in saved.items() if name not in _SHAPE_FIELDS}
    return {**saved, **given}


def is_own_record(fields: Mapping[str, Any]) -> bool:
    """Tell whether no player and no shape are given, so that the files can only be playtell's own `decisions`."""
    return not fields.keys() & {"player", "people", "difficulty", *_SHAPE_FIELDS}


def checked(form: type[Form], fields: Mapping[str, Any]) -> Form:
    """Validate the fields. A path's `{player}` and `{session}` fill those roles, unless other columns are named."""
    in_path = {
        name: name
        for name in path_names(str(fields.get("from_path")))
        if name in ("player", "session")
    }
    if not fields.get("query"):
        fields = {**in_path, **fields}
    if form is LogMapping and "player" not in fields:
        raise PlaytellError("Say which column names the player: --player COL.")
    try:
        return form(**fields)
    except ValidationError as error:
        raise PlaytellError(f"Cannot map the log: {first_problem(error)}.") from None
