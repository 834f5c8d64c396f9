-- Each arm less `truth`, and less `inferred`, paired by player. Intervals are normal, at 95%.
-- baseline: The arm that is subtracted.
-- tier: The players' tier, or NULL for all tiers together.
-- n: Players.
-- flow_change: The mean difference in flow score. Above zero, the arm is worse than the baseline.
-- flow_change_lo: Lower end of its interval.
-- flow_change_hi: Upper end.
-- in_band_change: The difference in the share inside the band.
-- in_band_change_lo: Lower end of its interval.
-- in_band_change_hi: Upper end.
-- survived_change: The difference in the share who survived.
-- survived_change_lo: Lower end of its interval.
-- survived_change_hi: Upper end.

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
