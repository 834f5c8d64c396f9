-- Whether coverage on held-out players is below the promised 90%, for each trait and group of sessions.
-- grouped_by: As in `coverage`.
-- subset: As in `coverage`.
-- n: As in `coverage`.
-- coverage: As in `coverage`.
-- simultaneous_lo: Lower end of its 95% interval, widened by Bonferroni's correction for all traits and groups.
-- simultaneous_hi: Upper end of that interval.
-- is_low: Whether the whole interval is under 0.9.

WITH tested AS (
    SELECT *, z95() * bonferroni_factor(count(*) OVER (PARTITION BY run_id)) AS z
    FROM coverage
    WHERE split = 'held-out'
)

SELECT
    run_id, trait, grouped_by, subset, n, coverage,
    wilson(coverage, n, z, -1) AS simultaneous_lo,
    wilson(coverage, n, z, 1) AS simultaneous_hi,
    simultaneous_hi < 0.9 AS is_low
FROM tested
