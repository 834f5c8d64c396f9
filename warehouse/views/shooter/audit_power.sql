-- How often bots are flagged, by how much dodge they hide. With nothing hidden, a flag is a false alarm.
-- arm: `hider`, or `honest` for `steady` and `learner` together.
-- players: How many.
-- flagged: The share that were flagged.
-- flagged_lo: Lower end of Wilson's 95% interval.
-- flagged_hi: Upper end of that interval.
-- mean_gap: The mean of their covert less overt readings.

WITH counted AS (
    SELECT
        run_id, coalesce(arm, 'honest') AS arm, hidden,
        count(*) AS players,
        avg(coalesce(flagged, false)::INT) AS flagged,
        avg(gap) AS mean_gap
    FROM audited_players AS a
    LEFT JOIN regime_discrepancies USING (run_id, player_id)
    GROUP BY run_id, hidden, ROLLUP (a.arm)
    HAVING a.arm IS NOT NULL OR hidden = 0
)

SELECT
    run_id, arm, hidden, players, flagged,
    wilson(flagged, players, z95(), -1) AS flagged_lo,
    wilson(flagged, players, z95(), 1) AS flagged_hi,
    mean_gap
FROM counted
