"""Which stored version of a game a plug-in is, when what it calls or reads may have changed.

A version's name is the digest of the source, then that of `DEPENDS` if there is one, and then a
suffix for each behaviour but the first that the workspace has seen from those same files. A source that
differs from a stored one only in its comments or layout keeps that one's digest.
"""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from infra.digests import digest
from infra.progress import note
from warehouse import Workspace
from warehouse.folder import WorkspaceFolder
from warehouse.games.description import Game

_SUFFIX_LENGTH = 6
# A version's levels are stored before its sessions, which a killed command can leave with no description.
_STORED = """
    WITH seen AS (
        SELECT game, game_version, spec, described_at FROM game_descriptions
        UNION ALL BY NAME SELECT game, game_version, started_at FROM run_starts
        UNION ALL BY NAME SELECT game, game_version FROM levels
    )
    SELECT game_version, arg_max(spec, described_at) AS spec
    FROM seen
    WHERE game = ? AND starts_with(game_version, ?)
    GROUP BY game_version
    ORDER BY max(started_at) DESC NULLS LAST, game_version"""


class StoredVersion(NamedTuple):
    name: str
    game: Game | None  # its description

    @property
    def fingerprint(self) -> str | None:
        return self.game.fingerprint if self.game else None


def with_suffix(version: str, *parts: object) -> str:
    return f"{version}-{digest(*parts)[:_SUFFIX_LENGTH]}"


def version_with_code(workspace: Path | None, game: str, code: str) -> str | None:
    """Find the source's digest in a stored version that differs from this code in comments at most."""
    if not (workspace and WorkspaceFolder(workspace).exists()):
        return None
    found = Workspace(workspace).rows(
        """SELECT game_version FROM game_descriptions
           WHERE game = ? AND json_extract_string(spec, '$.code') = ? ORDER BY described_at LIMIT 1""",
        [game, code],
    )
    return found[0]["game_version"].partition("-")[0] if found else None


def stored_versions(workspace: Path | None, game: str, source_version: str) -> list[StoredVersion]:
    """List the stored versions that have this source, with the last used first."""
    if not (workspace and WorkspaceFolder(workspace).exists()):
        return []
    return [
        StoredVersion(row["game_version"], row["spec"] and Game.model_validate_json(row["spec"]))
        for row in Workspace(workspace).rows(_STORED, [game, source_version])
    ]


def settled_version(
    game: Game, stored: list[StoredVersion], plays_as: Callable[[StoredVersion], bool]
) -> StoredVersion:
    """Choose the stored version that the game plays as, or else a new one. Say so if it is not the last used.

    `game.version` is the version that the game's files alone give it.
    """
    if not stored:
        return StoredVersion(game.version, None)
    last = stored[0].name
    candidates = [one for one in stored if one.name.startswith(game.version)]
    for candidate in filter(plays_as, candidates):
        if candidate.name != last:
            note(f"{game.name} is back to its version {candidate.name}, whose sessions are reused.")
        return candidate
    if candidates:
        name = with_suffix(game.version, game.fingerprint, sorted(one.name for one in candidates))
        cause = (
            f"plays differently from its stored version {candidates[0].name}, with the same source"
        )
    else:
        name = game.version
        cause = f"has other files in DEPENDS than its stored version {last}"
    note(f"{game.name} {cause}. This is the new version {name}, and nothing stored is reused.")
    return StoredVersion(name, None)
