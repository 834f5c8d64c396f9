-- How traits go together between people, without measurement error: one row per game, reader and pair of traits.
-- other_trait: The second of the pair. Each pair appears in both orders.
-- correlation: The posterior mean of their correlation, on the normal scale.
-- lo: Lower end of its 90% credible interval.
-- hi: Upper end.

WITH draws AS (FROM population_parameters JOIN _shown_populations USING (run_id, reader_id)),

variances AS (SELECT run_id, draw, trait, covariance AS variance FROM draws WHERE trait = other_trait),

correlations AS (
    SELECT d.run_id, game, reader_id, d.trait, other_trait, covariance / sqrt(a.variance * b.variance) AS r
    FROM draws AS d
    JOIN variances AS a USING (run_id, draw, trait)
    JOIN variances AS b ON (b.run_id, b.draw, b.trait) = (d.run_id, d.draw, d.other_trait)
    WHERE d.trait <> other_trait
)

SELECT
    run_id, game, reader_id, trait, other_trait,
    avg(r) AS correlation, quantile_cont(r, 0.05) AS lo, quantile_cont(r, 0.95) AS hi
FROM correlations
GROUP BY run_id, game, reader_id, trait, other_trait
