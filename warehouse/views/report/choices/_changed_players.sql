-- `player_changes` with one row for each player who could be tested.
-- least_p: Their smallest p-value.
-- has_changed: Whether any of their measures changed.

SELECT run_id, player_id, min(p) AS least_p, bool_or(changed) AS has_changed
FROM player_changes
WHERE p IS NOT NULL
GROUP BY run_id, player_id
