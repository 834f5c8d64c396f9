-- The fitted population distribution of each trait, which serves as the prior for every player of the game. There
-- is one row per game, reader and trait, in the trait's own units. A trait in `redundant_traits` has none.
-- mean: The posterior mean of the population's mean.
-- mean_lo: The lower end of the 90% credible interval for `mean`.
-- mean_hi: The upper end of the 90% credible interval for `mean`.
-- spread: The posterior mean of the standard deviation between people, free of measurement error and session
--   effects.
-- spread_lo: The lower end of the 90% credible interval for `spread`.
-- spread_hi: The upper end of the 90% credible interval for `spread`.

SELECT
    run_id, game, reader_id, trait,
    avg(d.mean) AS mean,
    quantile_cont(d.mean, 0.05) AS mean_lo,
    quantile_cont(d.mean, 0.95) AS mean_hi,
    avg(d.spread) AS spread,
    quantile_cont(d.spread, 0.05) AS spread_lo,
    quantile_cont(d.spread, 0.95) AS spread_hi
FROM population_draws AS d
JOIN _shown_populations USING (run_id, reader_id)
GROUP BY run_id, game, reader_id, trait
