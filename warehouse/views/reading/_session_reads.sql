-- Whether each reading of a game's logs is up to date: one row per reader and imported session of the
-- kind that it reads.
-- is_unread: Whether the reader has not read the session, or an import has added to it since.
-- is_refitted: Whether the reader's population model has been fitted again since the reading.

WITH read AS (
    SELECT game, game_version, reader_id, session_id, max(finished_at) AS read_at
    FROM current_runs
    JOIN (SELECT DISTINCT run_id, reader_id, split FROM run_readers WHERE split = 'imported') USING (run_id)
    JOIN run_sessions USING (run_id, split)
    GROUP BY game, game_version, reader_id, session_id
    QUALIFY row_number() OVER (PARTITION BY game, reader_id, session_id ORDER BY read_at DESC) = 1
)

SELECT
    game, reader_id, session_id,
    coalesce(read_at < changed_at, true) AS is_unread,
    coalesce(read_at < finished_at, false) AS is_refitted
FROM _session_changes
JOIN (SELECT DISTINCT game, reader_id FROM read) USING (game)
LEFT JOIN read USING (game, reader_id, session_id)
LEFT JOIN _current_populations USING (game, game_version, reader_id)
WHERE is_of_attempts = (reader_id = 'skill')
