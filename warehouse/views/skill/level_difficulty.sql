-- How hard each level is, allowing for who played it: one row per game and level of the skill model's latest fit.
-- level: The level, as the log names it.
-- attempts: The number of attempts at it.
-- win_rate: The share of them that were won. It misleads wherever the levels have different players.
-- difficulty: In logits, where higher is harder. For the level's usual player, the log odds of winning a first
--   attempt are their skill minus this. It is shrunk toward that of similar levels.
-- lo: The lower end of the 90% credible interval.
-- hi: The upper end of the 90% credible interval.
-- topic: The topic that most of its rows have.
-- position: Its place in the order in which players meet the levels, from 1.
-- discrimination: The slope of the log odds of a win against skill. The mean level has 1, and pure luck has 0.
-- excess: `difficulty` minus the median difficulty of the five levels on each side of it.
-- is_spike: Whether `excess` is over 1 logit, over 3 of the level's own standard errors, and over 2.5 robust
--   standard deviations of the excess of all levels.
-- information: The Fisher information about skill in one attempt, at the level's win rate.
-- tells_little: Whether it has 30 attempts or more, and under a quarter of the median level's `information`.

WITH played AS (
    SELECT game, level, sum(attempts)::BIGINT AS attempts, sum(wins) / sum(attempts) AS win_rate
    FROM attempts
    GROUP BY game, level
),

fitted AS (
    SELECT
        * EXCLUDE (attempts),
        row_number() OVER in_order AS position,
        difficulty - median(difficulty) OVER (
            in_order ROWS BETWEEN 5 PRECEDING AND 5 FOLLOWING EXCLUDE CURRENT ROW
        ) AS excess
    FROM level_fits
    JOIN _current_skill_fits USING (run_id)
    WINDOW in_order AS (PARTITION BY run_id ORDER BY met_after, level)
),

joined AS (
    SELECT
        *,
        z90() * sqrt(variance + shared_variance) AS margin,
        discrimination ^ 2 * win_rate * (1 - win_rate) AS information,
        1.4826 * mad(excess) OVER (PARTITION BY run_id) AS usual_excess
    FROM fitted
    JOIN played USING (game, level)
)

SELECT
    run_id, game, level, attempts, win_rate, difficulty,
    difficulty - margin AS lo,
    difficulty + margin AS hi,
    topic, position, discrimination, excess,
    coalesce(excess > greatest(1, 3 * sqrt(variance), 2.5 * usual_excess), false)
        AND game NOT IN (SELECT game FROM eval_logs) AS is_spike,
    information,
    attempts >= 30 AND information < median(information) OVER (PARTITION BY run_id) / 4 AS tells_little
FROM joined
