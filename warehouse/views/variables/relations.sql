-- How each trait goes with each variable, from `relate`: one row per run, trait, variable and category. The relation is
-- estimated inside the hierarchical model, on the normal scale, so measurement error does not shrink it.
-- baseline: The category that `category` is compared with.
-- players: The number of people who have the variable and every covariate. For a category, it counts those in the two
--   groups.
-- correlation: The posterior mean of the correlation, with any covariates held fixed.
-- lo: The lower end of its 95% credible interval.
-- hi: The upper end of its 95% credible interval.
-- p: The two-sided probability beyond zero of a normal distribution fitted to the posterior of Fisher's z.
-- clear: Whether `p` is under 0.05 divided by the run's number of rows (Bonferroni).
-- slope: The change in the trait for one unit of the variable, in residual standard deviations. For a category it is
--   the standardised difference from the baseline.
-- slope_lo: The lower end of its 95% credible interval.
-- slope_hi: The upper end of its 95% credible interval.
-- plain_correlation: Pearson's correlation between the profiles' estimates and the variable, with nothing held fixed.
-- predicted_players: The number of the people whom the model predicts. It is NULL if there was no refit to them.
-- predicted_correlation: The correlation among those people.
-- predicted_lo: The lower end of its 95% credible interval.
-- predicted_hi: The upper end of its 95% credible interval.
-- predicted_clear: Whether the relation is clear among those people, at the same threshold.

WITH summarised AS (
    SELECT
        run_id, sample, policy, trait, variable, category, baseline, players,
        to_json([run_id, variable, category]) AS predictor,
        avg(d.correlation) AS correlation,
        quantile_cont(d.correlation, 0.025) AS lo,
        quantile_cont(d.correlation, 0.975) AS hi,
        abs(avg(atanh(d.correlation))) / stddev_samp(atanh(d.correlation)) AS z,
        median(d.slope) AS slope,
        quantile_cont(d.slope, 0.025) AS slope_lo,
        quantile_cont(d.slope, 0.975) AS slope_hi
    FROM relation_draws AS d
    GROUP BY run_id, sample, policy, trait, variable, category, baseline, players
),

tested AS (
    SELECT
        *,
        2 * normal_sf(z) AS p,
        p < 0.05 / count(*) FILTER (sample = 'everyone') OVER (PARTITION BY run_id) AS clear
    FROM summarised
),

plain AS (
    SELECT to_json([run_id, variable, category]) AS predictor, trait, finite(corr(estimate, value)) AS plain_correlation
    FROM (SELECT DISTINCT run_id, player_id, variable, category, value FROM related_values)
    JOIN related_estimates USING (run_id, player_id)
    GROUP BY ALL
)

SELECT
    e.run_id, game, e.policy, trait, e.variable, e.category, e.baseline, e.players, e.correlation, e.lo, e.hi, e.p, e.clear,
    e.slope, e.slope_lo, e.slope_hi, plain_correlation,
    r.players AS predicted_players,
    r.correlation AS predicted_correlation,
    r.lo AS predicted_lo,
    r.hi AS predicted_hi,
    r.clear AS predicted_clear
FROM (FROM tested WHERE sample = 'everyone') AS e
JOIN run_starts USING (run_id)
LEFT JOIN (FROM tested WHERE sample = 'predicted') AS r USING (predictor, trait)
LEFT JOIN plain USING (predictor, trait)
