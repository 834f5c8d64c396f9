"""The exceptions that reach a user as a message instead of a traceback."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pydantic import ValidationError


class PlaytellError(Exception):
    """A problem that the user can fix. The message names the cause and, where it can, the fix."""


class CannotWrite(PlaytellError):
    """A write failed, as on a full disk. `state` says what state that has left, and what to run next."""

    def __init__(self, place: object, cause: str | None, state: str = "") -> None:
        super().__init__(place, cause, state)
        self.place, self.cause, self.state = place, cause, state

    def __str__(self) -> str:
        return f"Cannot write {self.place}: {self.cause}. {self.state}".rstrip()


class NothingSent(Exception):
    """Ends a command that was asked only to show or export a model's requests. It carries what to print."""

    def __init__(self, rows: list[dict[str, Any]], sentences: list[str]) -> None:
        self.rows, self.sentences = rows, sentences


def first_problem(error: "ValidationError") -> str:
    """Describe the first failed check as `field.path: what is wrong`, and say how many more there are."""
    problem = error.errors()[0]
    path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in problem["loc"])
    message = problem["msg"].removeprefix("Value error, ")
    more = f" (and {error.error_count() - 1} more)" if error.error_count() > 1 else ""
    return f"{path.lstrip('.')}: {message}{more}" if path else message + more
