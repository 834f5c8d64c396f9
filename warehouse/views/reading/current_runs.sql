-- The finished runs whose readings are current. They are the runs on the version of each game that was read last,
-- so that an edited plug-in's traits never mix with its earlier ones. Runs that read logs without a simulator are
-- always current.
-- finished_at: When the run's results were committed.

WITH reading AS (
    SELECT run_id, game, game_version, finished_at
    FROM run_starts
    JOIN run_finishes USING (run_id)
    WHERE run_id IN (SELECT run_id FROM run_readers)
)

SELECT *
FROM reading
QUALIFY game_version = 'imported'
    OR game_version = arg_max(game_version, finished_at) FILTER (game_version <> 'imported') OVER (PARTITION BY game)
