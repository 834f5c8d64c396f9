-- Paired differences in recovery between two results of one run, on the sessions that both read. There is one row
-- per comparison and trait, and one with a NULL trait for the mean over traits. The intervals come from the
-- sessions' influence values (the infinitesimal jackknife). For readers that were refitted, they also include the
-- variation between training samples.
-- baseline_id: The reader that this one is compared with.
-- baseline_split: The split that the baseline reader read.
-- n: The number of sessions that both read.
-- rho: The reader's Spearman's rho between estimate and truth.
-- baseline_rho: The baseline reader's rho.
-- rho_change: `rho` - `baseline_rho`.
-- rho_change_lo: The lower end of the 95% interval for `rho_change`.
-- rho_change_hi: The upper end of the 95% interval for `rho_change`.
-- mae_change: The reader's mean absolute error minus the baseline's.
-- mae_change_lo: The lower end of the 95% interval for `mae_change`.
-- mae_change_hi: The upper end of the 95% interval for `mae_change`.

WITH per_trait AS (
    SELECT
        run_id, reader_id, split, baseline_id, baseline_split, trait, session_id,
        max(rho) FILTER (side = 1) AS rho,
        max(rho) FILTER (side = -1) AS baseline_rho,
        2 * whole_mean(side * influence) AS influence,
        sum(side * error) AS error
    FROM comparison_influence
    GROUP BY run_id, reader_id, split, baseline_id, baseline_split, trait, session_id
),

with_means AS (
    SELECT
        run_id, reader_id, split, baseline_id, baseline_split, trait, session_id,
        whole_mean(rho) AS rho,
        whole_mean(baseline_rho) AS baseline_rho,
        whole_mean(influence) AS influence,
        avg(error) AS error
    FROM per_trait
    GROUP BY run_id, reader_id, split, baseline_id, baseline_split, session_id, ROLLUP (trait)
),

summed AS (
    SELECT
        run_id, reader_id, split, baseline_id, baseline_split, trait,
        count(*) AS n,
        whole_mean(rho) AS rho,
        whole_mean(baseline_rho) AS baseline_rho,
        z95() * stddev_samp(influence) / sqrt(n) AS rho_margin,
        avg(error) AS mae_change,
        z95() * stddev_samp(error) / sqrt(n) AS mae_margin
    FROM with_means
    GROUP BY run_id, reader_id, split, baseline_id, baseline_split, trait
),

refitted AS (
    SELECT c.*, f.trait, draw, sum(side * f.rho) AS rho, sum(side * f.mae) AS mae
    FROM (SELECT DISTINCT run_id, reader_id, split, baseline_id, baseline_split FROM run_comparisons) AS c
    CROSS JOIN (VALUES (1), (-1)) AS sides (side)
    JOIN refits AS f ON f.run_id = c.run_id
        AND f.reader_id = if(side = 1, c.reader_id, baseline_id) AND f.split = if(side = 1, c.split, baseline_split)
    GROUP BY ALL
),

widened AS (
    SELECT
        s.* REPLACE (
            hypot(rho_margin, z95() * coalesce(rho_sd, 0)) AS rho_margin,
            hypot(mae_margin, z95() * coalesce(mae_sd, 0)) AS mae_margin
        )
    FROM summed AS s
    LEFT JOIN (
        SELECT * EXCLUDE (draw, rho, mae), stddev_samp(rho) AS rho_sd, stddev_samp(mae) AS mae_sd FROM refitted GROUP BY ALL
    ) AS t ON (t.run_id, t.reader_id, t.split, t.baseline_id, t.baseline_split, t.trait)
        IS NOT DISTINCT FROM (s.run_id, s.reader_id, s.split, s.baseline_id, s.baseline_split, s.trait)
)

SELECT
    run_id, reader_id, split, baseline_id, baseline_split, trait, n, rho, baseline_rho,
    rho - baseline_rho AS rho_change,
    rho_change - rho_margin AS rho_change_lo,
    rho_change + rho_margin AS rho_change_hi,
    mae_change,
    mae_change - mae_margin AS mae_change_lo,
    mae_change + mae_margin AS mae_change_hi
FROM widened
