-- How each arm of an experiment differs from the first, from `compare --outcome`: one row per run, outcome and side.
-- outcome: The outcome's name.
-- side: The arm that is compared with the baseline.
-- baseline: The first side.
-- is_rate: Whether the outcome is 0 or 1 for everyone.
-- players: The number of players on the two sides whose outcome is known.
-- before: The baseline's mean.
-- after: This side's mean.
-- change: `after` - `before`.
-- change_lo: The lower end of the 95% interval for `change`: Newcombe's for a rate, and otherwise Welch's.
-- change_hi: The upper end of that interval.
-- p: The two-sided p-value for no change: from the score test for a rate, and otherwise from Welch's t test.
-- changed: Whether `p` is under 0.05 divided by the run's number of rows (Bonferroni).
-- detectable: The smallest true change that would pass that threshold in 80% of experiments of this size.
-- target_change: The `--effect`, or else 5% of `before`.
-- players_needed: The players on the two sides together, at the same split, for which `detectable` would be
--   `target_change`.

WITH pairs AS (
    SELECT
        run_id, a.game, outcome, b.side, a.side AS baseline, a.is_rate,
        a.players + b.players AS both_sides,
        a.mean AS before, b.mean AS after, after - before AS change,
        a.sd * a.sd / a.players AS u,
        b.sd * b.sd / b.players AS v,
        (u + v) ^ 2 / nullif(u * u / (a.players - 1) + v * v / (b.players - 1), 0) AS df,
        (a.mean * a.players + b.mean * b.players) / both_sides AS pooled,
        sqrt(if(a.is_rate, pooled * (1 - pooled) * (1 / a.players + 1 / b.players), u + v)) AS se,
        if(a.is_rate, hypot(b.mean - b.lo, a.hi - a.mean), t95(df) * se) AS below,
        if(a.is_rate, hypot(b.hi - b.mean, a.mean - a.lo), t95(df) * se) AS above,
        0.05 / count(*) OVER (PARTITION BY run_id) AS threshold
    FROM (FROM outcome_means WHERE position = 0) AS a
    JOIN (FROM outcome_means WHERE position > 0) AS b USING (run_id, outcome)
)

SELECT
    run_id, game, outcome, side, baseline, is_rate, both_sides AS players, before, after, change,
    change - below AS change_lo,
    change + above AS change_hi,
    2 * if(is_rate, normal_sf(abs(change) / nullif(se, 0)), student_sf(abs(change) / nullif(se, 0), df)) AS p,
    coalesce(p < threshold, false) AS changed,
    (normal_isf(threshold / 2) + normal_isf(0.2)) * se AS detectable,
    coalesce((json_extract(settings, '$.effects')::MAP(TEXT, DOUBLE))[outcome], 0.05 * abs(before)) AS target_change,
    try_cast(ceil(both_sides * (detectable / nullif(target_change, 0)) ^ 2) AS BIGINT) AS players_needed
FROM pairs
JOIN run_starts USING (run_id, game)
