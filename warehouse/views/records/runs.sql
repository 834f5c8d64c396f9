-- One row per run, with its status.
-- experiment: What the run does, such as `admission` or `recovery`.
-- status: `finished`, `interrupted`, `failed`, or `running` (also after a kill, until it resumes).
-- started_at: When it first started.
-- finished_at: When its results landed.
-- seed: The seed that all its players come from.
-- settings: Everything else that fixes its result, as JSON.
-- code_version: The playtell version and a digest of its source.

WITH last_event AS (
    SELECT run_id, arg_max(status, changed_at) AS status
    FROM run_events
    GROUP BY run_id
)

SELECT
    run_id,
    experiment,
    game,
    game_version,
    CASE WHEN finished_at IS NULL THEN last_event.status ELSE 'finished' END AS status,
    started_at,
    finished_at,
    seed,
    settings,
    code_version
FROM run_starts
LEFT JOIN last_event USING (run_id)
LEFT JOIN run_finishes USING (run_id)
