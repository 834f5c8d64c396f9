"""A player's chance at each of some levels, and the one to give them, quickly enough for a game server to wait."""

import functools
import numbers
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from adaptation.forecasting import ForecastRequest, RecentAttempt, SkillForecaster
from infra.digests import derive_seed
from infra.errors import PlaytellError
from readers.skill.attempts import load_attempts
from readers.skill.stored import fit_skill, latest_fit, load_model
from warehouse import Workspace
from warehouse.events.forms import level_name, stored_name
from warehouse.folder import WorkspaceFolder

Level = TypeVar("Level")


@functools.lru_cache(4)
def _load(path: Path, game: str, _stamp: object) -> SkillForecaster:
    """A stored fit is used even if the logs have outgrown it, so that no caller waits for a new one."""
    workspace = Workspace(path)
    model = load_model(workspace, latest_fit(workspace, game) or fit_skill(workspace, game))
    return SkillForecaster(model, load_attempts(workspace, game))


def _level(given: object) -> str:
    if not isinstance(given, str | numbers.Real):
        raise PlaytellError(f"A level is named by text or a number, not {given!r:.60}.")
    return level_name(given)


def _is_attempt(one: object) -> bool:
    if not (isinstance(one, tuple | list | np.ndarray) and len(one) == 2):
        return False
    return isinstance(one[1], int | float | np.bool_ | np.number) and one[1] in (0, 1)


def _checked(history: Iterable[Sequence[Any]] | None) -> list[Sequence[Any]]:
    if history is None:
        return []
    attempts = list(history) if isinstance(history, Iterable) else [history]
    for one in attempts:
        if not _is_attempt(one):
            raise PlaytellError(
                f"Each attempt of history is (level, won), with won as True or False, not {one!r:.60}."
            )
    return attempts


def win_chances(
    path: Path,
    game: str,
    player: object,
    levels: Sequence[object],
    history: Iterable[Sequence[Any]] | None,
) -> np.ndarray:
    """The chance of winning each level if it came next, after the player's imported attempts and then `history`."""
    forecaster = _load(path, game, WorkspaceFolder(path).last_change())
    # What follows the imported attempts is a new session, if the game has sessions at all.
    is_new, recent = forecaster.model.has_sessions, list[RecentAttempt]()
    for given, won in _checked(history):
        level = _level(given)
        recent.append(RecentAttempt(level, 1, int(won), forecaster.usual_topic(level), is_new))
        is_new = False
    name = None if player is None else stored_name(player)
    return forecaster.chances([ForecastRequest(name, recent, list(map(_level, levels)), is_new)])[0]


def nearest_to(target: float, chances: np.ndarray, player: object, turn: int) -> int:
    """The place of the chance that is nearest the target.

    Levels that nobody has tried are tied. Players are spread over them, so that each gets an estimate.
    """
    misses = np.abs(chances - target)
    nearest = np.flatnonzero(misses == misses.min())
    return int(nearest[derive_seed(str(player), turn) % len(nearest) if len(nearest) > 1 else 0])


def next_level(
    path: Path,
    game: str,
    player: object,
    levels: Iterable[Level],
    target: float,
    history: Iterable[Sequence[Any]] | None,
) -> Level:
    """The level whose chance is nearest the target."""
    candidates = (
        list(levels) if isinstance(levels, Iterable) and not isinstance(levels, str) else []
    )
    if not candidates:
        raise PlaytellError(f"levels must list at least one level, not {levels!r:.60}.")
    if not (isinstance(target, numbers.Real) and 0 < float(target) < 1):
        raise PlaytellError(f"target is a chance of winning, between 0 and 1, not {target!r:.60}.")
    recent = _checked(history)
    chances = win_chances(path, game, player, candidates, recent)
    return candidates[nearest_to(target, chances, player, len(recent))]
