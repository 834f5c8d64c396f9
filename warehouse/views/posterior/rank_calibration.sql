-- Where the truth falls among the posterior's deciles. For a calibrated reader each has a tenth.
-- rank: The number of deciles below the truth, from 0 to 9.
-- n: Readings with that rank.
-- share: Their share.
-- usual_lo: Lower end of the range that holds a calibrated reader's share 95% of the time.
-- usual_hi: Upper end.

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
