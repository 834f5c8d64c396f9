-- Posterior predictive checks: whether a model's simulated players do what people did. There is one row per model
-- and statistic, in each game's latest check. The intervals are Bonferroni-corrected, so that a correct model gets
-- any flag in at most 5% of studies.
-- chances: The number of decisions at which the behaviour was possible but not forced.
-- people: The share of those decisions at which people showed the behaviour.
-- simulated: The mean of that share under the model.
-- simulated_lo: The lower end of the predictive interval for that share under the model.
-- simulated_hi: The upper end of the predictive interval for that share under the model.
-- flagged: Whether `people` lies outside the interval.
-- position: The order in which to show the statistics.
-- method: `posterior predictive` if whole records were replicated through the game's `play`, or `one step ahead` if
--   each decision was predicted from the person's own history.

WITH counted AS (
    SELECT *, predictive_margin(variance, count(*) OVER (PARTITION BY run_id, policy)) AS margin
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
