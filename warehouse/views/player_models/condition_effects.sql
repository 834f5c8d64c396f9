-- How the population's mean of a trait differs between conditions: one row per game, reader and later condition.
-- trait: The trait in this condition, as in `eta[loss]`.
-- baseline: The trait in the first condition.
-- before: The population's mean in the first condition, in the trait's own units.
-- after: Its mean in this condition.
-- effect: `after` - `before`.
-- lo: The lower end of the 95% credible interval for `effect`.
-- hi: The upper end of the 95% credible interval for `effect`.
-- clear: Whether the means differ on the normal scale, at 5% divided by the fit's number of effects (Bonferroni).

WITH summarised AS (
    SELECT
        run_id, game, reader_id, trait,
        avg(d.before) AS before,
        avg(d.after) AS after,
        quantile_cont(d.after - d.before, 0.025) AS lo,
        quantile_cont(d.after - d.before, 0.975) AS hi,
        abs(avg(shift)) / stddev_samp(shift) AS z
    FROM condition_draws AS d
    JOIN _shown_populations USING (run_id, reader_id)
    GROUP BY run_id, game, reader_id, trait
)

SELECT
    run_id, game, reader_id, trait, baseline, before, after, after - before AS effect, lo, hi,
    2 * normal_sf(z) < 0.05 / count(*) OVER (PARTITION BY run_id) AS clear
FROM summarised
JOIN run_starts USING (run_id, game)
JOIN _trait_conditions USING (game, game_version, trait)
