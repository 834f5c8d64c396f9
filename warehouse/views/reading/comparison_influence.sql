-- The influence values from which `recovery_differences` takes its standard errors: one row per comparison, side,
-- trait and shared session.
-- baseline_id: The reader that this one is compared with.
-- baseline_split: The split that the baseline reader read.
-- side: 1 for the reader, and -1 for the baseline.
-- error: The absolute error of that side's estimate.
-- rho: That side's Spearman's rho on the shared sessions.
-- influence: The session's first-order effect on rho, through its own ranks and through the ranks of the other
--   sessions.

WITH scored AS MATERIALIZED (
    FROM scored_readings
    WHERE estimate IS NOT NULL AND run_id IN (SELECT run_id FROM run_comparisons)
),

paired AS (
    SELECT
        c.*, a.trait, a.session_id, a.truth, side,
        CASE side WHEN 1 THEN a.estimate ELSE b.estimate END AS estimate
    FROM run_comparisons AS c
    JOIN scored AS a USING (run_id, reader_id, split)
    JOIN scored AS b
        ON b.run_id = c.run_id AND b.reader_id = baseline_id AND b.split = baseline_split
        AND b.trait = a.trait AND b.session_id = a.session_id
    CROSS JOIN (VALUES (1), (-1)) AS sides (side)
),

numbered AS (
    SELECT
        *,
        dense_rank() OVER (
            ORDER BY run_id, reader_id, split, baseline_id, baseline_split, trait, side
        ) AS result
    FROM paired
),

-- Average ranks as shares of the sample, centred on zero.
ranked AS (
    SELECT
        *,
        count(*) OVER (PARTITION BY result) AS n,
        (rank() OVER by_x + count(*) OVER by_x - 1 - n) / (2 * n) AS x,
        (rank() OVER by_y + count(*) OVER by_y - 1 - n) / (2 * n) AS y
    FROM numbered
    WINDOW by_x AS (PARTITION BY result ORDER BY truth), by_y AS (PARTITION BY result ORDER BY estimate)
),

scaled AS (
    SELECT
        *,
        nullif(stddev_pop(x) OVER whole, 0) AS sd_x,
        nullif(stddev_pop(y) OVER whole, 0) AS sd_y,
        x / sd_x AS u,
        y / sd_y AS v,
        finite(corr(x, y) OVER whole) AS rho
    FROM ranked
    WINDOW whole AS (PARTITION BY result)
),

-- A session raises the rank of every session above it by one, and that of every session tied with it by a half.
raw AS (
    SELECT
        *,
        u * v - rho * (u * u + v * v) / 2
            + (sum(v - rho * u) OVER above_x - sum(v - rho * u) OVER tied_x / 2) / (n * sd_x)
            + (sum(u - rho * v) OVER above_y - sum(u - rho * v) OVER tied_y / 2) / (n * sd_y)
            AS effect
    FROM scaled
    WINDOW
        above_x AS (PARTITION BY result ORDER BY x DESC), tied_x AS (PARTITION BY result, x),
        above_y AS (PARTITION BY result ORDER BY y DESC), tied_y AS (PARTITION BY result, y)
)

SELECT
    run_id, reader_id, split, baseline_id, baseline_split, trait, side, session_id,
    abs(estimate - truth) AS error,
    rho,
    effect - avg(effect) OVER (PARTITION BY result) AS influence
FROM raw
