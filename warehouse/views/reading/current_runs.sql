-- The finished runs whose readings stand: those of the version of each game that was last read, so that
-- an edited plug-in's traits never mix with its earlier ones, and those that read logs with no simulator.
-- finished_at: When its results landed.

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
