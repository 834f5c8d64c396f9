"""What a built-in game's simulator can add to its report. `flows` hands it in."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from warehouse.query.workspace import Workspace


class Film(NamedTuple):
    """The frames of one session, and the script that draws them in a browser."""

    session_id: str
    frames: Mapping[str, Any]
    script: str  # defines drawScene(pen, frames, scene, next, share)


class Published(NamedTuple):
    """A paper's figures, which the report shows beside ours."""

    recovery: Mapping[str, Mapping[str, float]] = {}
    probe: Mapping[str, float] = {}
    collision: Mapping[str, float] = {}
    ablation: Mapping[str, float] = {}


class Extras(NamedTuple):
    """A built-in game's current version, its published figures, and its way to film a session."""

    version: str = ""
    published: Published = Published()
    film: Callable[[Workspace, str], Film] | None = None
