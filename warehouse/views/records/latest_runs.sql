-- The run that finished last, for each experiment and game.
-- experiment: The experiment that was run.
-- status: The run's status, which is always `finished`.
-- started_at: When the run first started.
-- finished_at: When the run's results were committed.
-- seed: The seed from which all the run's players are derived.
-- settings: Everything else that determines the run's result, as JSON.
-- code_version: The playtell version and a digest of its source.

SELECT *
FROM runs
WHERE status = 'finished'
QUALIFY row_number() OVER (PARTITION BY experiment, game ORDER BY finished_at DESC, run_id) = 1
