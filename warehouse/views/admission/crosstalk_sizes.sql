-- How large each cross-talk is, which ranks do not show: the slope of a signature over another trait's sweep,
-- against its slope over its own trait's.
-- size: The ratio of those slopes, without its sign. At 1, the other trait moves it as much as its own does.
-- size_lo: Lower end of its 95% interval.
-- size_hi: Upper end of that interval.

WITH slopes AS (
    SELECT
        run_id, swept_trait, signature_of,
        finite(regr_slope(value, place)) AS slope,
        (regr_syy(value, place) / nullif(regr_sxx(value, place), 0) - slope * slope) / nullif(count(*) - 2, 0) AS variance
    FROM (SELECT *, dense_rank() OVER (PARTITION BY run_id, swept_trait ORDER BY setting) AS place FROM sweep_points)
    GROUP BY run_id, swept_trait, signature_of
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
