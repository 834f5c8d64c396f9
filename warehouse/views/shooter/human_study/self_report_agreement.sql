-- How far self-report and reading agree. Neither is the truth.
-- people: Participants with both.
-- rho: Spearman's rho between them.
-- rho_lo: Lower end of its 95% interval.
-- rho_hi: Upper end.
-- mean_gap: Self-report less reading.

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
