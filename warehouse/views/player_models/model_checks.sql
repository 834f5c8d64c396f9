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
-- is_own: Whether it is one of the plug-in's `CHECKS`. Its `chances` are then sessions, and its shares are means.

WITH statistics AS (
    SELECT
        run_id, policy, statistic, position, chances, false AS is_own,
        done / chances AS people, expected / chances AS simulated, variance
    FROM behaviour_counts
    WHERE chances > 0
    UNION ALL BY NAME
    SELECT
        run_id, policy, statistic, position + 1000 AS position, sessions AS chances, true AS is_own,
        observed AS people, expected AS simulated, sd
    FROM own_check_means
),

counted AS (
    SELECT
        *,
        count(*) OVER (PARTITION BY run_id, policy) AS checks,
        -- The smallest margin keeps rounding from flagging a statistic that never varies.
        if(is_own, greatest(normal_isf(0.025 / checks) * sd, 1e-9), predictive_margin(variance, checks) / chances) AS margin
    FROM statistics
    JOIN (SELECT run_id, game FROM latest_runs) USING (run_id)
)

SELECT
    run_id, game, policy, statistic, chances, people, simulated,
    if(is_own, simulated - margin, greatest(simulated - margin, 0)) AS simulated_lo,
    if(is_own, simulated + margin, least(simulated + margin, 1)) AS simulated_hi,
    abs(people - simulated) > margin AS flagged,
    position,
    if(is_own, 'posterior predictive', coalesce(method, 'one step ahead')) AS method,
    is_own
FROM counted
LEFT JOIN check_methods USING (run_id, policy)
