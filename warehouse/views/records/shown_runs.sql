-- The run that the report shows for each experiment and game. It is the latest run on the game's current version,
-- passing over any run that played under half as many sessions as another (not counting training sessions). For
-- runs on logs and on people, it is always the latest.
-- experiment: The experiment that was run.

WITH sizes AS (SELECT run_id, count(*) AS size FROM run_sessions WHERE split IS DISTINCT FROM 'train' GROUP BY run_id)

SELECT run_id, game, experiment
FROM (
    SELECT run_id, game, experiment, finished_at, coalesce(size, 0) AS size
    FROM runs
    SEMI JOIN (FROM latest_runs ANTI JOIN superseded_runs USING (run_id)) USING (game, game_version, experiment)
    LEFT JOIN sizes USING (run_id)
    WHERE status = 'finished'
    QUALIFY game_version = 'imported'
        OR experiment IN ('log-reading', 'model-check', 'relation', 'study-plan', 'model-recovery')
        OR experiment IN ('live', 'scaling', 'audit-play')
        OR 2 * coalesce(size, 0) >= max(coalesce(size, 0)) OVER (PARTITION BY game, experiment)
)
QUALIFY row_number() OVER (PARTITION BY game, experiment ORDER BY finished_at DESC, run_id) = 1
