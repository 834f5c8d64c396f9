-- Whether the skill model's chances come true for the held-out players of `skill_log_loss`. There is one row per
-- game and tenth of those players' rows, in order of the chance that they were given.
-- bin: The tenth, from 1 for the lowest chances.
-- attempts: The number of attempts in it.
-- predicted: Their mean chance of a win.
-- actual: The share of them that were won.
-- actual_lo: The lower end of the 95% Wilson interval for `actual`, which takes the attempts as independent.
-- actual_hi: The upper end of that interval.

WITH binned AS (
    SELECT
        run_id, game, attempts AS tried, wins, skill,
        ceil(10 * cume_dist() OVER (PARTITION BY run_id ORDER BY skill))::INT AS bin
    FROM attempt_predictions
    JOIN _current_skill_fits USING (run_id)
)

SELECT
    run_id, game, bin,
    sum(tried)::BIGINT AS attempts,
    sum(tried * skill) / attempts AS predicted,
    sum(wins) / attempts AS actual,
    wilson(actual, attempts, z95(), -1) AS actual_lo,
    wilson(actual, attempts, z95(), 1) AS actual_hi
FROM binned
GROUP BY run_id, game, bin
