"""A player's next difficulty, quickly enough for a game server to wait for it."""

import functools
import math
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from adaptation.knob import Knob, knob_of, stored_knob
from adaptation.outcomes import SessionOutcome, load_histories
from adaptation.profiles import stored_profiles
from infra.actors.pool import InProcess
from infra.errors import PlaytellError
from infra.files import file_stamp
from infra.progress import note
from sim.lab import Job, Lab
from sim.plugin.freshness import current_plug_in
from warehouse import Workspace
from warehouse.folder import WorkspaceFolder
from warehouse.games.description import IMPORTED

_MOST_LISTED = 20  # outcome words in a message
_TRUSTED_S = 60  # how long a plug-in is taken to play as it did when it was loaded


class KnobAdviser(NamedTuple):
    """All that advising a game's players needs, kept in memory between calls."""

    knob: Knob
    profiles: dict[str, np.ndarray]
    histories: dict[str, list[SessionOutcome]]
    endings: frozenset[str]  # the game's outcome words, in lower case
    stamps: dict[Path, object]  # of the plug-in's files, if it was given as one
    loaded_at: float

    @property
    def may_be_stale(self) -> bool:
        """Whether the plug-in may have changed since it was loaded.

        Only playing it shows a change in files that it does not declare. That is too slow for every
        call, so it is done every `_TRUSTED_S`.
        """
        if self.stamps and time.monotonic() > self.loaded_at + _TRUSTED_S:
            return True
        return any(file_stamp(file) != stamp for file, stamp in self.stamps.items())

    def difficulty(self, player: str, recent: Iterable[SessionOutcome]) -> float:
        """After the player's imported sessions, and then the recent ones."""
        played = [*self.histories.get(player, ()), *recent]
        profile = self.profiles.get(player)
        medians = np.full(len(self.knob.game.traits), 0.5)
        return self.knob.advise(
            medians if profile is None else profile, played, profile is not None
        ).difficulty


def _changes(path: Path, game: str) -> tuple[object, ...]:
    """Return a cache key that changes whenever the workspace or the plug-in's file does."""
    file = Path(game).expanduser()
    of_file = file_stamp(file) if game.endswith(".py") else None
    return WorkspaceFolder(path).last_change(), file.absolute(), of_file


def knob_by_name(path: Path, game: str) -> Knob | None:
    """Load the surface of the version last used, or else the latest, so that a new build stops no server."""
    workspace = Workspace(path)
    used = workspace.rows(
        """SELECT arg_max(game_version, started_at) AS version FROM run_starts
           WHERE game = ? AND game_version <> ?""",
        [game, IMPORTED],
    )[0]["version"]
    knob = stored_knob(workspace, game, used) or stored_knob(workspace, game)
    if knob and knob.game.version != used:
        note(
            f"Warning: the knob of {game} was measured on its version {knob.game.version}, and "
            f"{used} has been used since. Give its FILE.py as the game once, to measure that one."
        )
    return knob


@functools.lru_cache(8)
def _load(path: Path, game: str, _changes: object) -> KnobAdviser:
    stamps: dict[Path, object] = {}
    if game.endswith(".py"):
        plug_in = current_plug_in(Path(game).expanduser().absolute(), path)
        if not plug_in.game.challenge:
            raise PlaytellError(f"{game} has no CHALLENGE.")
        stamps = {file: file_stamp(file) for file in plug_in.files}
        lab = Lab(Job(workspace=path), plug_in, InProcess())
        knob: Knob | None = knob_of(lab, any_stored=True)
    else:
        knob = knob_by_name(path, game)
    if not knob:
        raise PlaytellError(
            f"No difficulty knob of {game!r} has been measured here. Give its FILE.py as the game, once or always."
        )
    return adviser_for(Workspace(path), knob)._replace(stamps=stamps)


def adviser_for(workspace: Workspace, knob: Knob, with_histories: bool = True) -> KnobAdviser:
    return KnobAdviser(
        knob,
        stored_profiles(workspace, knob.game),
        load_histories(workspace, knob.game.name) if with_histories else {},
        _endings(workspace, knob),
        {},
        time.monotonic(),
    )


def _endings(workspace: Workspace, knob: Knob) -> frozenset[str]:
    """List the losing outcome, and every other that the game's stored sessions have had."""
    rows = workspace.rows(
        """SELECT outcome FROM sessions WHERE game = $1 AND game_version = $2
           UNION SELECT outcome FROM imported_outcomes WHERE game = $1""",
        [knob.game.name, knob.game.version],
    )
    words = [knob.challenge.lost, *(row["outcome"] for row in rows)]
    return frozenset(word.lower() for word in words if word)


def is_loss(ending: str | None, loaded: KnobAdviser) -> bool:
    if not ending:
        return False
    if ending.lower() not in loaded.endings:
        known = ", ".join(sorted(loaded.endings)[:_MOST_LISTED]) or "none"
        raise PlaytellError(
            f"Unknown outcome {ending!r:.60} in history: {loaded.knob.game.name} has {known}. "
            "For a session that was not lost, you can leave the outcome out."
        )
    return ending.lower() == (loaded.knob.challenge.lost or "").lower()


def _outcome(given: Sequence[Any], loaded: KnobAdviser) -> SessionOutcome:
    """Check and convert one session of a history that a caller gave."""
    try:
        difficulty, value, *rest = given
        (ending,) = rest or [None]
        value = None if value is None or math.isnan(value) else float(value)
        if 0 <= difficulty <= 1 and math.isfinite(value or 0) and isinstance(ending, str | None):
            return SessionOutcome(float(difficulty), value, is_loss(ending, loaded))
    except (TypeError, ValueError):
        pass
    raise PlaytellError(
        "Each session of history is (difficulty, measure) or (difficulty, measure, outcome), with the difficulty "
        f"from 0 to 1 and the outcome as text, not {given!r:.60}."
    )


def next_difficulty(
    path: Path, game: str, player: str | None, history: Iterable[Sequence[Any]] | None
) -> float:
    loaded = _load(path, game, _changes(path, game))
    if loaded.may_be_stale:
        _load.cache_clear()
        loaded = _load(path, game, _changes(path, game))
    recent = [_outcome(one, loaded) for one in (() if history is None else history)]
    return loaded.difficulty("" if player is None else str(player), recent)
