-- The power of the players audit: how often bots are flagged, by how much dodge they hide. There is one row per
-- run, arm and amount hidden. With nothing hidden, the share flagged is the false positive rate.
-- arm: `hider`, `steady` or `learner`, or `honest` for the last two together.
-- players: The number of bots.
-- flagged: The share of bots that were flagged.
-- flagged_lo: The lower end of the 95% Wilson interval for `flagged`.
-- flagged_hi: The upper end of the 95% Wilson interval for `flagged`.
-- mean_gap: The mean of the bots' covert readings minus their overt readings.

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
