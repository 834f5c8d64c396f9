-- Where a discovered model still misses: one-step-ahead predictive checks on the people who took no part in the
-- search. There is one row per run and statistic. The intervals are as in `model_checks`.
-- chances: The number of decisions at which the behaviour was possible but not forced.
-- people: The share of those decisions at which people showed the behaviour.
-- simulated: The mean of that share under the model.
-- simulated_lo: The lower end of the predictive interval for that share under the model.
-- simulated_hi: The upper end of the predictive interval for that share under the model.
-- flagged: Whether `people` lies outside the interval.
-- position: The order in which to show the statistics.

WITH counted AS (
    SELECT *, predictive_margin(variance, count(*) OVER (PARTITION BY run_id)) AS margin
    FROM discovery_behaviours
    JOIN (SELECT run_id, game FROM run_starts) USING (run_id)
    WHERE chances > 0
)

SELECT
    run_id, game, statistic, chances,
    done / chances AS people,
    expected / chances AS simulated,
    greatest((expected - margin) / chances, 0) AS simulated_lo,
    least((expected + margin) / chances, 1) AS simulated_hi,
    abs(done - expected) > margin AS flagged,
    position
FROM counted
