-- The rank histogram of simulation-based calibration: where the true value falls among the posterior's deciles.
-- There is one row per run, reader, split, trait and rank. For a calibrated reader, each rank has a tenth of the
-- readings.
-- rank: The number of deciles that lie below the true value, from 0 to 9.
-- n: The number of readings with this rank.
-- share: Their share of all the readings.
-- usual_lo: The lower end of the range in which a calibrated reader's share falls 95% of the time.
-- usual_hi: The upper end of the range in which a calibrated reader's share falls 95% of the time.

WITH counted AS (
    SELECT run_id, reader_id, split, trait, ranks.rank, count(*) FILTER (c.rank = ranks.rank) AS n
    FROM posterior_checks AS c
    CROSS JOIN range(10) AS ranks (rank)
    GROUP BY run_id, reader_id, split, trait, ranks.rank
)

SELECT
    *,
    n / sum(n) OVER whole AS share,
    0.1 - z95() * sqrt(0.09 / sum(n) OVER whole) AS usual_lo,
    0.1 + z95() * sqrt(0.09 / sum(n) OVER whole) AS usual_hi
FROM counted
WINDOW whole AS (PARTITION BY run_id, reader_id, split, trait)
