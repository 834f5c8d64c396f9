-- Do the 90% intervals hold the truth, and how wide are they? For each trait, overall and by group.
-- grouped_by: `all`, `level`, `length` or `family`.
-- subset: The group.
-- n: Readings.
-- coverage: The share of intervals that hold the truth.
-- coverage_lo: Lower end of its 95% Wilson interval.
-- coverage_hi: Upper end.
-- width: Their mean width.
-- contraction: The mean share of the prior's variance that a session removes.
-- z_sd: The standard deviation of the errors in posterior standard deviations. It should be near 1.

SELECT
    run_id, reader_id, split, trait, grouped_by,
    CASE grouped_by
        WHEN 'level' THEN level_group
        WHEN 'length' THEN printf('%g s', length_s)
        WHEN 'family' THEN family
        ELSE 'all'
    END AS subset,
    count(*) AS n,
    avg(covered::INT) AS coverage,
    wilson(coverage, n, z95(), -1) AS coverage_lo,
    wilson(coverage, n, z95(), 1) AS coverage_hi,
    avg(c.width) AS width,
    avg(c.contraction) AS contraction,
    stddev_samp(z) AS z_sd
FROM posterior_checks AS c
CROSS JOIN (VALUES ('all'), ('level'), ('length'), ('family')) AS groupings (grouped_by)
GROUP BY run_id, reader_id, split, trait, grouped_by, subset
HAVING subset IS NOT NULL
