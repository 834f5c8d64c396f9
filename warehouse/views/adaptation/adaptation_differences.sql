-- Paired differences between each arm of an adaptation run and the arms `truth` and `inferred`, over the same
-- players. There is one row per run, arm, baseline and tier.
-- baseline: The arm that is subtracted.
-- tier: The players' tier, or NULL for all tiers together.
-- n: The number of players.
-- flow_change: The mean difference in flow score. A value above zero means that the arm is worse than the baseline.
-- flow_change_lo: The lower end of the normal 95% interval for `flow_change`.
-- flow_change_hi: The upper end of the normal 95% interval for `flow_change`.
-- in_band_change: The difference in the share of players inside the flow band.
-- in_band_change_lo: The lower end of the normal 95% interval for `in_band_change`.
-- in_band_change_hi: The upper end of the normal 95% interval for `in_band_change`.
-- survived_change: The difference in the share of players who survived.
-- survived_change_lo: The lower end of the normal 95% interval for `survived_change`.
-- survived_change_hi: The upper end of the normal 95% interval for `survived_change`.

WITH played AS MATERIALIZED (FROM arm_sessions),

pairs AS (
    SELECT
        run_id, a.arm, b.arm AS baseline, a.tier,
        a.flow_score - b.flow_score AS flow,
        a.in_band::INT - b.in_band::INT AS band,
        a.survived::INT - b.survived::INT AS alive
    FROM played AS a
    JOIN played AS b USING (run_id, player_id)
    WHERE b.arm IN ('truth', 'inferred') AND a.arm <> b.arm
)

SELECT
    run_id, arm, baseline, tier,
    count(*) AS n,
    avg(flow) AS flow_change,
    mean_bound(flow, -1) AS flow_change_lo,
    mean_bound(flow, 1) AS flow_change_hi,
    avg(band) AS in_band_change,
    mean_bound(band, -1) AS in_band_change_lo,
    mean_bound(band, 1) AS in_band_change_hi,
    avg(alive) AS survived_change,
    mean_bound(alive, -1) AS survived_change_lo,
    mean_bound(alive, 1) AS survived_change_hi
FROM pairs
GROUP BY run_id, arm, baseline, ROLLUP (tier)
