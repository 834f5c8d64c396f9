-- Whether the arms of a `compare --outcome` have the sizes that were intended: one row per run and side. A mismatch
-- (a sample ratio mismatch) is a sign that assignment or logging favours one arm.
-- side: The experiment's arm, or another group.
-- position: The side's place, from 0 for the baseline.
-- players: The number of players who were assigned to it, whether or not their outcomes are known.
-- share: Its share of the players.
-- intended_share: The share that `--split` gave it.
-- p: The p-value of Pearson's chi-squared test, over all the run's sides.
-- is_mismatched: Whether `p` is under 0.001.

WITH sizes AS (
    SELECT run_id, side, position, intended_share, players, sum(players) OVER (PARTITION BY run_id) AS total
    FROM (SELECT run_id, side, count(DISTINCT player_id) AS players FROM compared_outcomes GROUP BY run_id, side)
    JOIN compared_arms USING (run_id, side)
),

statistics AS (
    SELECT run_id, count(*) - 1 AS df, sum((players - total * intended_share) ^ 2 / (total * intended_share)) / df AS ratio
    FROM sizes
    GROUP BY run_id
),

-- Chi-squared over its degrees of freedom is F with an infinite denominator.
tested AS (SELECT run_id, f_sf(ratio, df, 1e7) AS p FROM statistics)

SELECT run_id, game, side, position, players, players / total AS share, intended_share, p, p < 0.001 AS is_mismatched
FROM sizes
JOIN tested USING (run_id)
JOIN run_starts USING (run_id)
