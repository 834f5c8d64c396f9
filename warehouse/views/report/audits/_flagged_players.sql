-- How many players an audit of logs flags, and for how many it withholds a flag: one row per run and reason.
-- withheld: Why these players could not be judged. NULL for those who could.
-- flagged: Those with a flag on any measure.
-- exceeds_chance: Whether Wilson's 95% interval for their share lies above 5%, the most that chance flags.

WITH by_player AS (
    SELECT run_id, if(bool_or(withheld IS NULL), NULL, mode(withheld)) AS reason, bool_or(flagged) AS is_flagged
    FROM regime_discrepancies
    GROUP BY run_id, player_id
)

SELECT
    run_id, reason AS withheld,
    count(*) AS players,
    count(*) FILTER (is_flagged) AS flagged,
    wilson(flagged / players, players, z95(), -1) > 0.05 AS exceeds_chance
FROM by_player
GROUP BY run_id, reason
