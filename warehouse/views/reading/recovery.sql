-- Parameter recovery on test sessions: how well each reader estimates each scored trait. There is one row per run,
-- reader, split and trait.
-- n: The number of sessions that were read. The statistics cover only these.
-- n_unread: The number of sessions for which the reader gave no estimate.
-- rho: Spearman's rho between estimate and truth, with average ranks for ties.
-- rho_lo: The lower end of the 95% interval for `rho` (Fisher's transform, with the standard error of Bonett and
--   Wright), widened by `training_sd`.
-- rho_hi: The upper end of the 95% interval for `rho` (Fisher's transform, with the standard error of Bonett and
--   Wright), widened by `training_sd`.
-- mae: The mean absolute error.
-- coverage: The share of the reader's 90% intervals that contain the true value. It is NULL if the reader gives
--   none.
-- training_sd: The standard deviation of rho over training samples. It is NULL for a reader that is not refitted.

WITH ranked AS (
    SELECT
        *,
        rank() OVER by_truth + count(*) OVER by_truth AS truth_rank,
        rank() OVER by_estimate + count(*) OVER by_estimate AS estimate_rank
    FROM scored_readings
    WINDOW
        by_truth AS (PARTITION BY run_id, reader_id, split, trait, estimate IS NULL ORDER BY truth),
        by_estimate AS (PARTITION BY run_id, reader_id, split, trait ORDER BY estimate NULLS LAST)
),

summed AS (
    SELECT
        run_id, reader_id, reader, split, trait,
        count(estimate) AS n,
        count(*) - count(estimate) AS n_unread,
        finite(corr(truth_rank, estimate_rank) FILTER (estimate IS NOT NULL)) AS rho,
        avg(abs(estimate - truth)) AS mae,
        avg((truth >= lo AND truth <= hi)::INT) AS coverage
    FROM ranked
    GROUP BY run_id, reader_id, reader, split, trait
)

SELECT
    run_id, reader_id, reader, split, trait, n, n_unread, rho,
    wider_bound(rho, rho_bound(rho, n, -1), training_sd) AS rho_lo,
    wider_bound(rho, rho_bound(rho, n, 1), training_sd) AS rho_hi,
    mae, coverage, training_sd
FROM summed
LEFT JOIN (SELECT run_id, reader_id, split, trait, stddev_samp(rho) AS training_sd FROM refits GROUP BY ALL)
    USING (run_id, reader_id, split, trait)
