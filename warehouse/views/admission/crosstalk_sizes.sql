-- The size of each cross-talk, which a rank correlation does not show. It compares the slope of a signature over
-- another trait's sweep with its slope over its own trait's sweep. A clear quadratic trend is used in place of the
-- slope if it is larger.
-- size: The absolute ratio of the two slopes. At 1, the other trait moves the signature as much as its own trait
--   does.
-- size_lo: The lower end of the 95% interval for `size`.
-- size_hi: The upper end of the 95% interval for `size`.

WITH placed AS (
    SELECT *, place - (1 + max(place) OVER pair) / 2 AS line
    FROM (SELECT *, dense_rank() OVER (PARTITION BY run_id, swept_trait ORDER BY setting) AS place FROM sweep_points)
    WINDOW pair AS (PARTITION BY run_id, swept_trait, signature_of)
),

-- Regress on a linear and on a quadratic term. Each slope is for one standard deviation of its term.
shapes AS (
    SELECT
        run_id, swept_trait, signature_of, bends,
        finite(regr_slope(value, x) * stddev_pop(DISTINCT x)) AS slope,
        (regr_syy(value, x) / nullif(regr_sxx(value, x), 0) * var_pop(DISTINCT x) - slope * slope) / nullif(count(*) - 2, 0)
            AS variance
    FROM (SELECT *, if(bends, line * line, line) AS x FROM placed CROSS JOIN (VALUES (false), (true)) AS b (bends))
    WHERE value IS NOT NULL
    GROUP BY run_id, swept_trait, signature_of, bends
),

-- A quadratic trend counts only if it is at least four standard errors from zero.
slopes AS (
    FROM shapes
    WHERE NOT bends OR (swept_trait <> signature_of AND slope * slope > 16 * variance)
    QUALIFY row_number() OVER (PARTITION BY run_id, swept_trait, signature_of ORDER BY abs(slope) DESC NULLS LAST) = 1
),

ratios AS (
    SELECT
        run_id, other.swept_trait, signature_of,
        abs(other.slope / own.slope) AS size,
        z95() * sqrt(abs(other.variance + size * size * own.variance)) / abs(own.slope) AS margin
    FROM slopes AS other
    JOIN slopes AS own USING (run_id, signature_of)
    WHERE own.swept_trait = signature_of AND other.swept_trait <> signature_of AND own.slope <> 0
)

SELECT run_id, swept_trait, signature_of, size, greatest(size - margin, 0) AS size_lo, size + margin AS size_hi
FROM ratios
