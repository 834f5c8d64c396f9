"""Loading a game's attempts from the workspace as arrays."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from infra.errors import PlaytellError
from readers.inputs.cohorts import games_with_attempts
from readers.skill.experience import NO_TOPIC, Attempts
from warehouse import Workspace
from warehouse.query.catalog import Database
from warehouse.query.workspace import connect

_ROWS_AT_ONCE = 500_000
# A player's sessions are taken in the order in which they started. Those with no date come first, in the logs' order.
_SESSIONS = """
    CREATE TEMP TABLE played AS
    SELECT session_id, player_id, size, row_number() OVER in_order - 1 AS session,
           (sum(size) OVER in_order - size)::BIGINT AS start
    FROM (SELECT *, min(position) OVER (PARTITION BY player_id) AS first_seen
          FROM sessions JOIN imported_sessions USING (session_id)
          WHERE game = $1 AND ($2 IS NULL OR player_id IN (SELECT unnest($2::VARCHAR[])))
              AND player_id NOT IN (SELECT unnest($3::VARCHAR[])))
    JOIN (SELECT session_id, count(*) AS size FROM attempts WHERE game = $1 GROUP BY 1) USING (session_id)
    WINDOW in_order AS (ORDER BY first_seen, started_at NULLS FIRST, position ROWS UNBOUNDED PRECEDING)"""
_NAMES = """
    CREATE TEMP TABLE {column}_numbers AS
    SELECT {column}, (row_number() OVER (ORDER BY {column}) - 1)::INT AS {column}_number
    FROM (SELECT DISTINCT {column} FROM attempts SEMI JOIN played USING (session_id)
          WHERE game = $1 AND {column} IS NOT NULL)"""
_ROWS = f"""
    SELECT start + seq, level_number, coalesce(topic_number, {NO_TOPIC}), attempts, wins
    FROM attempts JOIN played USING (session_id) JOIN level_numbers USING (level)
    LEFT JOIN topic_numbers USING (topic)"""


class AttemptLog(NamedTuple):
    """A game's attempts, with the names behind their numbers."""

    attempts: Attempts
    players: list[str]
    levels: list[str]
    topics: list[str]
    session_ids: pa.Array  # in the order of the attempts

    def rows_of(self, session_ids: pa.ChunkedArray, seqs: np.ndarray) -> np.ndarray:
        sessions = pc.index_in(session_ids, self.session_ids).to_numpy()
        return np.flatnonzero(self.attempts.starts_session)[sessions] + seqs


def require_attempts(workspace: Workspace, game: str) -> None:
    others = games_with_attempts(workspace)
    if game not in others:
        advice = "Import them with --level and --won."
        if others:
            advice = f"There are attempts of {', '.join(others)}."
        raise PlaytellError(f"No attempts of {game!r:.60} have been imported. {advice}")


def _numbered(db: Database, game: str, column: str) -> list[str]:
    db.execute(_NAMES.format(column=column), [game])
    names = db.execute(f"SELECT {column} FROM {column}_numbers ORDER BY {column}_number")
    return [name for (name,) in names.fetchall()]


def load_attempts(
    workspace: Workspace,
    game: str,
    players: Sequence[str] | None = None,
    without: Collection[str] = (),
) -> AttemptLog:
    """Load everyone's attempts, or only those of some `players`, `without` those of some others."""
    with connect(workspace, _SESSIONS) as db:
        db.execute(_SESSIONS, [game, players, list(without)])
        sessions = db.sql("FROM played ORDER BY session").to_arrow_table().combine_chunks()
        levels, topics = _numbered(db, game, "level"), _numbered(db, game, "topic")
        sizes = sessions["size"].to_numpy()
        columns = np.empty((4, sizes.sum()), np.int32)
        for batch in db.sql(_ROWS).to_arrow_reader(_ROWS_AT_ONCE):
            rows, *values = (column.to_numpy() for column in batch.columns)
            columns[:, rows] = values
    starts_session = np.zeros(sizes.sum(), bool)
    starts_session[sessions["start"].to_numpy()] = True
    names = sessions["player_id"].combine_chunks().dictionary_encode()
    level, topic, tries, wins = columns
    player = names.indices.to_numpy().repeat(sizes)
    attempts = Attempts(player, level, topic, tries, wins, starts_session)
    session_ids = sessions["session_id"].combine_chunks()
    return AttemptLog(attempts, names.dictionary.to_pylist(), levels, topics, session_ids)
