-- A one-way analysis of variance of each trait's signature across the levels of its sweep: one row per admission
-- run and trait. No verdict depends on it.
-- f: The F statistic. It is NULL if nothing varies within levels.
-- eta_squared: The share of the signature's variance that lies between levels.

WITH squares AS (
    SELECT
        run_id, trait,
        count(*) AS groups,
        sum(n) AS total,
        sum((n - 1) * coalesce(sd * sd, 0)) AS within,
        sum(n * pow(mean - grand_mean, 2)) AS between_levels,
        max(q90) = min(q10) AND within = 0 AS constant
    FROM (
        SELECT *, sum(n * mean) OVER sweep / sum(n) OVER sweep AS grand_mean
        FROM sweep_curves
        WINDOW sweep AS (PARTITION BY run_id, trait)
    )
    GROUP BY run_id, trait
)

SELECT
    run_id,
    trait,
    between_levels / nullif(groups - 1, 0) / nullif(within / nullif(total - groups, 0), 0) AS f,
    CASE WHEN NOT constant THEN between_levels / (between_levels + within) END AS eta_squared
FROM squares
