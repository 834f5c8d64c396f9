-- How often the 90% credible intervals contain the true value, and how wide they are. There is one row per run,
-- reader, split and trait, both overall and for each subset of sessions.
-- grouped_by: What the sessions are grouped by: `all`, `level`, `length` or `family`.
-- subset: The group of sessions.
-- n: The number of readings.
-- coverage: The share of intervals that contain the true value.
-- coverage_lo: The lower end of the 95% Wilson interval for `coverage`.
-- coverage_hi: The upper end of the 95% Wilson interval for `coverage`.
-- width: The mean width of the credible intervals.
-- contraction: The mean posterior contraction: the share of the prior's variance that a session removes.
-- z_sd: The standard deviation of the errors, each divided by its posterior standard deviation. It is near 1 for a
--   calibrated reader.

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
