-- The correlations between traits in the fitted population, free of measurement error: one row per game, reader and
-- pair of traits.
-- other_trait: The second trait of the pair. Each pair appears once.
-- correlation: The posterior mean of the correlation, on the normal scale.
-- lo: The lower end of the 90% credible interval for `correlation`.
-- hi: The upper end of the 90% credible interval for `correlation`.

WITH parameters AS (
    SELECT run_id, game, reader_id, draw, trait, other_trait, covariance
    FROM population_parameters
    JOIN _shown_populations USING (run_id, reader_id)
    -- That table lacks a redundant trait, and any population that was fitted to only one player.
    SEMI JOIN population_draws USING (run_id, reader_id, trait)
),

variances AS (
    SELECT run_id, draw, trait, covariance AS variance FROM parameters WHERE trait = other_trait
),

draws AS (
    SELECT
        p.run_id, game, reader_id, p.trait, other_trait,
        covariance / sqrt(first.variance * second.variance) AS drawn
    FROM parameters AS p
    JOIN variances AS first ON (first.run_id, first.draw, first.trait) = (p.run_id, p.draw, p.trait)
    JOIN variances AS second ON (second.run_id, second.draw, second.trait) = (p.run_id, p.draw, other_trait)
    WHERE p.trait < other_trait
)

SELECT
    run_id, game, reader_id, trait, other_trait,
    avg(drawn) AS correlation,
    quantile_cont(drawn, 0.05) AS lo,
    quantile_cont(drawn, 0.95) AS hi
FROM draws
GROUP BY run_id, game, reader_id, trait, other_trait
