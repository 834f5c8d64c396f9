-- Whether a model's players do what people did, in each game's latest check.
-- The ranges are set together (Bonferroni), so a right model gets any flag in at most 5% of studies.
-- chances: Decisions at which it could go either way.
-- people: The share of those at which people did it.
-- simulated: The mean of that share for the simulated players.
-- simulated_lo: Lower end of its range.
-- simulated_hi: Upper end.
-- flagged: Whether people lie outside the range.
-- position: Orders the statistics.
-- method: `posterior predictive` if whole records were simulated through `play`. `one step ahead` if each decision was predicted from the person's own history.

WITH counted AS (
    SELECT
        *,
        -- The added counts allow for whole numbers, and for the skew of something rare.
        normal_isf(0.025 / count(*) OVER (PARTITION BY run_id, policy)) * sqrt(variance) + 1.5 AS margin
    FROM behaviour_counts
    JOIN (SELECT run_id, game FROM latest_runs) USING (run_id)
    WHERE chances > 0
)

SELECT
    run_id, game, policy, statistic, chances,
    done / chances AS people,
    expected / chances AS simulated,
    greatest((expected - margin) / chances, 0) AS simulated_lo,
    least((expected + margin) / chances, 1) AS simulated_hi,
    abs(done - expected) > margin AS flagged,
    position,
    coalesce(method, 'one step ahead') AS method
FROM counted
LEFT JOIN check_methods USING (run_id, policy)
