"""Publishing tables to Prefect, apart from those that could name a person."""

from collections.abc import Mapping
from typing import Any

from prefect.artifacts import create_table_artifact

# The columns whose words come from our code, a game's description or the user's settings.
# Any other text may come from people's logs, where even an option can be somebody's name.
LABELS = frozenset(
    {
        "arm",
        "checks_failed",
        "condition",
        "confused_with",
        "hypothesis",
        "kind",
        "model",
        "not_distinguished",
        "outcome",
        "reader",
        "reason",
        "regime",
        "split",
        "subject",
        "task",
        "trait",
        "verdict",
    }
)


def _is_nameless(row: Mapping[str, Any]) -> bool:
    return all(
        column in LABELS or isinstance(value, int | float | None) for column, value in row.items()
    )


def publish(key: str, table: list[dict[str, Any]], description: str | None = None) -> None:
    """Publish a table of the current flow. One with text outside `LABELS` stays where `forget` reaches it."""
    if all(map(_is_nameless, table)):
        create_table_artifact(table, key=key, description=description)
