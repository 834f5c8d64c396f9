"""Letting every command see what the service has acknowledged."""

from pathlib import Path

from infra.errors import PlaytellError
from warehouse.folder import WorkspaceFolder


def catch_up(workspace: Path) -> None:
    """Move the event log's entries into the warehouse. If that fails, as on a full disk, reading can still go on."""
    if not WorkspaceFolder(workspace).event_log.exists():
        return
    from infra.progress import note
    from warehouse.logs.events import move_events

    try:
        move_events(workspace)
    except PlaytellError as error:
        note(
            f"Warning: some of the service's events are kept, but are not in the warehouse yet. {error}"
        )
