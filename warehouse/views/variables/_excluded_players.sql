-- The people whom `--where` left out of the latest reading of each game's logs.
-- is_of_skill: Whether that was the reading of attempts, and not of decisions.

SELECT DISTINCT game, player_id, experiment = 'skill-fit' AS is_of_skill
FROM left_out
JOIN latest_runs USING (run_id, game)
WHERE experiment IN ('log-reading', 'skill-fit')
