-- How much of a game's logs each reader that has read them is up to date with.
-- sessions: The imported sessions.
-- unread: Those that it has not read, or that an import has added to since it did.

WITH read AS (
    SELECT game, reader_id, session_id, max(finished_at) AS read_at
    FROM current_runs
    JOIN (SELECT DISTINCT run_id, reader_id, split FROM run_readers WHERE split = 'imported') USING (run_id)
    JOIN run_sessions USING (run_id, split)
    GROUP BY game, reader_id, session_id
)

SELECT game, reader_id, count(*) AS sessions, count(*) FILTER (read_at IS NULL OR read_at < changed_at) AS unread
FROM _session_changes
JOIN (SELECT DISTINCT game, reader_id FROM read) USING (game)
LEFT JOIN read USING (game, reader_id, session_id)
GROUP BY game, reader_id
