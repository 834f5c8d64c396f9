-- The rows of `latest_runs` whose game has since been used in another version. The report leaves them out.
-- experiment: The experiment that was run.

SELECT run_id, game, game_version, experiment
FROM latest_runs
WHERE game_version <> 'imported' AND experiment <> 'live'
QUALIFY game_version <> arg_max(game_version, finished_at) OVER (PARTITION BY game)
