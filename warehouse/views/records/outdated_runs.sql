-- The finished runs that read a game's logs before a later import added to them.
-- experiment: The experiment that was run.
-- decisions_since: The number of decisions that were imported after the run began.

SELECT r.run_id, game, experiment, sum(decisions)::BIGINT AS decisions_since
FROM runs AS r
JOIN (
    SELECT game, decisions, finished_at AS imported_at
    FROM imports
    JOIN runs USING (run_id, game)
    WHERE json_extract_string(settings, '$.shape') IS DISTINCT FROM 'attempts'
) USING (game)
WHERE status = 'finished' AND imported_at > started_at
    AND experiment IN ('tendencies', 'log-reading', 'model-check', 'audit-logs', 'relation')
GROUP BY r.run_id, game, experiment
