-- How each finished run's sessions ended: one row per run and outcome.
-- outcome: How the sessions ended.
-- sessions: The number of sessions with this outcome.
-- share: Their share of the run's sessions.
-- mean_duration_s: Their mean length, in seconds.

SELECT
    run_id,
    outcome,
    count(*) AS sessions,
    count(*) / sum(count(*)) OVER (PARTITION BY run_id) AS share,
    avg(duration_s) AS mean_duration_s
FROM run_sessions
JOIN run_finishes USING (run_id)
JOIN sessions USING (session_id)
GROUP BY run_id, outcome
