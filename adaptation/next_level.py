"""A player's chance at each of some levels, and the one to give them, quickly enough for a game server to wait."""

import functools
import numbers
import re
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from infra.digests import derive_seed
from infra.errors import PlaytellError
from readers.skill.attempts import AttemptLog, load_attempts
from readers.skill.experience import NO_TOPIC, Attempts
from readers.skill.model import LevelParameters, SkillPopulation
from readers.skill.stored import fit_skill, latest_fit, load_model
from readers.skill.tracking import JUMP_PROBABILITY_OF_FORECASTS, track
from warehouse import Workspace
from warehouse.folder import WorkspaceFolder

Level = TypeVar("Level")


class _LoadedGame(NamedTuple):
    """All that forecasting needs, kept in memory between calls. Levels are numbered as in the log.

    The last entry of `levels` and of `topics` stands for any level that has never been attempted.
    """

    population: SkillPopulation
    levels: LevelParameters
    topics: np.ndarray
    level_numbers: dict[str, int]
    attempts: Attempts
    rows_of_player: dict[str, slice]
    has_sessions: bool


def _rows_of_players(log: AttemptLog) -> dict[str, slice]:
    bounds = [*log.attempts.first_rows().tolist(), None]
    return dict(zip(log.players, map(slice, bounds, bounds[1:]), strict=False))


@functools.lru_cache(4)
def _load(path: Path, game: str, _stamp: object) -> _LoadedGame:
    """A stored fit is used even if the logs have outgrown it, so that no caller waits for a new one."""
    workspace = Workspace(path)
    model = load_model(workspace, latest_fit(workspace, game) or fit_skill(workspace, game))
    log = load_attempts(workspace, game)
    topic_numbers: dict[str | None, int] = {name: i for i, name in enumerate(log.topics)}
    in_model = [model.numbers.get(name, -1) for name in log.levels] + [-1]
    return _LoadedGame(
        population=model.population,
        levels=model.levels.take(np.array(in_model)),
        topics=np.array([topic_numbers.get(model.topics[i], NO_TOPIC) for i in in_model], np.int32),
        level_numbers={name: number for number, name in enumerate(log.levels)},
        attempts=log.attempts,
        rows_of_player=_rows_of_players(log),
        has_sessions=model.has_sessions,
    )


def _as_stored(name: object) -> str:
    """Spell a name as `import` does."""
    return unicodedata.normalize("NFC", " ".join(str(name).split()))


def _level_numbers(loaded: _LoadedGame, names: Iterable[object]) -> np.ndarray:
    """Levels that have never been attempted get numbers of their own, after all the others."""
    known, found = loaded.level_numbers, []
    new: dict[str, int] = {}
    for given in names:
        name = str(given)
        if name not in known:
            if not isinstance(given, str | numbers.Real):
                raise PlaytellError(f"A level is named by text or a number, not {given!r:.60}.")
            name = re.sub(r"^(\d+)\.0+$", r"\1", _as_stored(name))
        found.append(known[name] if name in known else new.setdefault(name, len(known) + len(new)))
    return np.array(found, np.int32)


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
    loaded, recent = _load(path, game, WorkspaceFolder(path).last_change()), _checked(history)
    own_rows = slice(0) if player is None else loaded.rows_of_player.get(_as_stored(player))
    stored = loaded.attempts.take(own_rows or slice(0))

    unknown = len(loaded.level_numbers)
    level = _level_numbers(loaded, [*(one[0] for one in recent), *levels])
    place = np.arange(len(level))
    wins = np.zeros(len(level), np.int32)
    wins[: len(recent)] = [one[1] for one in recent]
    # What follows the imported attempts is a new session, if the game has sessions at all.
    is_first = place == 0 if recent else np.ones(len(level), bool)
    added = Attempts(
        player=np.full(len(level), stored.player.max(initial=0), np.int32),
        level=level,
        topic=loaded.topics[np.minimum(level, unknown)],
        tries=(place < len(recent)).astype(np.int32),
        wins=wins,
        starts_session=is_first & loaded.has_sessions,
    )
    attempts = Attempts(*map(np.concatenate, zip(stored, added, strict=True)))
    of_rows = loaded.levels.take(np.minimum(attempts.level, unknown))
    found = track(attempts, loaded.population, of_rows, JUMP_PROBABILITY_OF_FORECASTS)
    return found.chance[-len(levels) :]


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
    misses = np.abs(win_chances(path, game, player, candidates, recent) - target)
    # Levels that nobody has tried are tied. Players are spread over them, so that each gets an estimate.
    nearest = np.flatnonzero(misses == misses.min())
    return candidates[nearest[derive_seed(str(player), len(recent)) % len(nearest)]]
