-- The population that a pooled reading found: one row per run, reader and trait, in the trait's own units.
-- mean: The population's mean.
-- mean_lo: Lower end of its 90% interval.
-- mean_hi: Upper end.
-- spread: The standard deviation between people, without the error of reading them.
-- spread_lo: Lower end of its 90% interval.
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
JOIN run_starts USING (run_id)
GROUP BY run_id, game, reader_id, trait
