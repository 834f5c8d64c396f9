-- How well participants' self-reports agree with their readings: one row per protocol and trait. Neither of the two
-- is the truth.
-- people: The number of participants who have both.
-- rho: Spearman's rho between self-report and reading.
-- rho_lo: The lower end of the 95% interval for `rho`.
-- rho_hi: The upper end of the 95% interval for `rho`.
-- mean_gap: The mean of the self-report minus the reading.

WITH ranked AS (
    SELECT
        *,
        rank() OVER by_said + count(*) OVER by_said AS said_rank,
        rank() OVER by_read + count(*) OVER by_read AS read_rank
    FROM self_reports
    WHERE estimate IS NOT NULL
    WINDOW
        by_said AS (PARTITION BY protocol, trait ORDER BY self_report),
        by_read AS (PARTITION BY protocol, trait ORDER BY estimate)
)

SELECT
    protocol, trait,
    count(*) AS people,
    finite(corr(said_rank, read_rank)) AS rho,
    rho_bound(rho, people, -1) AS rho_lo,
    rho_bound(rho, people, 1) AS rho_hi,
    avg(self_report - estimate) AS mean_gap
FROM ranked
GROUP BY protocol, trait
