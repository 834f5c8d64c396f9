-- The latest runs that were of another version of their game than the one last used. The report leaves them out.
-- experiment: What the run does.

SELECT run_id, game, game_version, experiment
FROM latest_runs
WHERE game_version <> 'imported' AND experiment <> 'live'
QUALIFY game_version <> arg_max(game_version, finished_at) OVER (PARTITION BY game)
