-- One row per run, with its status. A run is one execution of an experiment or an import.
-- experiment: The experiment that was run, such as `admission` or `recovery`.
-- status: `finished`, `interrupted`, `failed` or `running`. A run that was killed stays `running` until it is
--   resumed.
-- started_at: When the run first started.
-- finished_at: When the run's results were committed.
-- seed: The seed from which all the run's players are derived.
-- settings: Everything else that determines the run's result, as JSON.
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
