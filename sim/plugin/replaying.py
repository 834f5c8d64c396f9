"""Replaying a few stored sessions of a plug-in, to see whether it still plays them as it did."""

import functools
import json
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from infra.digests import canonical_json
from sim.contract import PlainLevel, Session
from sim.plugin.recording import SessionLog
from sim.plugin.tables import tabulate
from warehouse import Workspace
from warehouse.folder import WorkspaceFolder
from warehouse.games.description import Game

Replay: TypeAlias = Callable[[Sequence[Session]], list[SessionLog]]

_SAMPLES_KEPT = 8
_COMPARED = ("measures", "decisions", "events")
_SIMULATED = """(FROM sessions
                 WHERE game = $1 AND game_version = $2 AND source = 'simulated' AND policy IN $3)"""
# Identifiers are digests, so the first and the last are a random pair.
_ACROSS_LEVELS = f"""
    SELECT policy, [min(session_id), max(session_id)] || if(
        has_difficulty, [arg_min(session_id, (level, session_id)), arg_max(session_id, (level, session_id))], []
    ) AS ids
    FROM (SELECT *, starts_with(level, 'difficulty-') AS has_difficulty FROM {_SIMULATED})
    GROUP BY policy, has_difficulty"""
_ACROSS_TRAITS = f"""
    SELECT [arg_min(session_id, (value, session_id)), arg_max(session_id, (value, session_id))] AS ids
    FROM {_SIMULATED} JOIN truth USING (session_id)
    GROUP BY policy, trait"""
_INPUTS = """
    SELECT session_id, level, spec, policy, seed, outcome, traits
    FROM (FROM sessions WHERE session_id IN $1)
    JOIN levels USING (game, game_version, level)
    JOIN (SELECT session_id, map(list(trait), list(value)) AS traits
          FROM truth WHERE session_id IN $1 GROUP BY session_id) USING (session_id)
    ORDER BY session_id"""


class _Sample(NamedTuple):
    inputs: list[dict[str, Any]]  # a row for each session
    rows: dict[str, Counter[str]]  # of those sessions, by table


def _chosen(workspace: Workspace, game: Game, tried_policy: str | None) -> list[str]:
    """Choose sessions to replay: for each policy, two at random and those at the ends of the knob and traits.

    Admission holds all traits but one at the median, so a random few would miss most traits'
    effects.
    """
    groups = workspace.rows(_ACROSS_LEVELS, [game.name, game.version, list(game.policies)])
    untried = sorted({group["policy"] for group in groups} - {tried_policy})
    if untried:
        groups += workspace.rows(_ACROSS_TRAITS, [game.name, game.version, untried])
    return sorted({session_id for group in groups for session_id in group["ids"]})


def _session(game: Game, row: Mapping[str, Any]) -> Session:
    level = PlainLevel(row["level"], row["spec"], **json.loads(row["spec"]))
    traits = {name: row["traits"][name] for name in game.trait_names}
    return Session(level, row["policy"], traits, row["seed"])


def _in_any_order(rows: Iterable[Mapping[str, Any]]) -> Counter[str]:
    return Counter(map(canonical_json, rows))


@functools.lru_cache(_SAMPLES_KEPT)
def _stored_sample(path: Path, ids: tuple[str, ...], _stamp: object) -> _Sample:
    """Load the sessions' records. They are cached, since a session never changes within a generation."""
    workspace = Workspace(path)
    inputs = workspace.rows(_INPUTS, [list(ids)])
    found = [row["session_id"] for row in inputs]
    rows = {
        name: _in_any_order(workspace.rows(f"FROM {name} WHERE session_id IN ?", [found]))
        for name in _COMPARED
    }
    return _Sample(inputs, rows)


def plays_as_stored(
    workspace: Workspace, game: Game, replay: Replay, tried_policy: str | None
) -> bool:
    """Whether a few of the version's sessions, if it has any, come out as they are stored.

    `tried_policy` is one whose traits are already known to have the effects that they had.
    """
    ids = _chosen(workspace, game, tried_policy)
    if not ids:
        return True
    stored = _stored_sample(workspace.path, tuple(ids), WorkspaceFolder(workspace.path).stamp())
    if not stored.inputs:
        return True
    played = replay([_session(game, row) for row in stored.inputs])
    if [one.outcome for one in played] != [row["outcome"] for row in stored.inputs]:
        return False
    by_id = {row["session_id"]: one for row, one in zip(stored.inputs, played, strict=True)}
    tables = tabulate(game, by_id)
    return all(stored.rows[name] == _in_any_order(tables[name].to_pylist()) for name in _COMPARED)
