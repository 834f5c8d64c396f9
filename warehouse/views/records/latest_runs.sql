-- The last run to finish, for each experiment and game.
-- experiment: What the run does.
-- status: Always `finished`.
-- started_at: When it first started.
-- finished_at: When its results landed.
-- seed: The seed that all its players come from.
-- settings: Everything else that fixes its result, as JSON.
-- code_version: The playtell version and a digest of its source.

SELECT *
FROM runs
WHERE status = 'finished'
QUALIFY row_number() OVER (PARTITION BY experiment, game ORDER BY finished_at DESC, run_id) = 1
