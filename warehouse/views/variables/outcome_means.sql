-- Each arm's mean or rate in a `compare --outcome`: one row per run, outcome and side.
-- outcome: The outcome's name.
-- side: The experiment's arm, or another group.
-- position: The side's place, from 0 for the baseline.
-- is_rate: Whether the outcome is 0 or 1 for everyone.
-- players: The number of the side's players whose outcome is known.
-- mean: Their mean.
-- sd: Their standard deviation.
-- lo: The lower end of the 95% interval for `mean`: Wilson's for a rate, and otherwise Student's.
-- hi: The upper end of that interval.
-- largest_share: The share of the side's sum of squares that its most extreme player makes up.

WITH summed AS (
    SELECT
        run_id, outcome, side,
        bool_and(bool_and(value IN (0, 1))) OVER (PARTITION BY run_id, outcome) AS is_rate,
        count(value) AS players,
        avg(value) AS mean,
        stddev_samp(value) AS sd,
        greatest(max(value) - mean, mean - min(value)) AS largest_deviation
    FROM compared_outcomes
    GROUP BY run_id, outcome, side
)

SELECT
    run_id, game, outcome, side, position, is_rate, players, mean, sd,
    CASE WHEN is_rate THEN wilson(mean, players, z95(), -1) ELSE mean - t95(players - 1) * sd / sqrt(players) END AS lo,
    CASE WHEN is_rate THEN wilson(mean, players, z95(), 1) ELSE mean + t95(players - 1) * sd / sqrt(players) END AS hi,
    largest_deviation ^ 2 / nullif(sd * sd * (players - 1), 0) AS largest_share
FROM summed
JOIN compared_arms USING (run_id, side)
JOIN run_starts USING (run_id)
