-- The population that each game's people are read under: one row per game, reader and trait, in the trait's own units.
-- mean: The population's mean.
-- mean_lo: Lower end of its 90% credible interval.
-- mean_hi: Upper end.
-- spread: The standard deviation between people, without measurement error or session effects.
-- spread_lo: Lower end of its 90% credible interval.
-- spread_hi: Upper end.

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
