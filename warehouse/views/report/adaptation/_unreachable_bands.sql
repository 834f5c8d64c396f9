-- The runs in which, for 2% of the sessions or more, no difficulty would have put the player in the band.
-- share: The share of such sessions.

SELECT run_id, avg((NOT reachable)::INT) AS share
FROM player_offsets
GROUP BY run_id
HAVING share >= 0.02
