-- How well each classifier tells its two groups apart. A high AUC proves a leak. One near 0.5 shows only
-- that this classifier found none.
-- feature: `all`, one feature alone, or the number of a shuffle.
-- unit: For a probe, the held-out training seed.
-- positives: Cases of the first group.
-- negatives: Cases of the second.
-- auc: The chance that one of the first outscores one of the second. Ties count half.
-- auc_lo: Lower end of its 95% interval, by Hanley and McNeil (1982).
-- auc_hi: Upper end of that interval.

WITH ranked AS (
    SELECT *, (rank() OVER by_score + count(*) OVER by_score) / 2 AS place
    FROM classifier_scores
    JOIN run_finishes USING (run_id)
    WINDOW by_score AS (PARTITION BY run_id, task, feature, unit ORDER BY score)
),

summed AS (
    SELECT
        run_id, task, feature, unit,
        count(*) FILTER (positive) AS positives,
        count(*) FILTER (NOT positive) AS negatives,
        (avg(place) FILTER (positive) - (positives + 1) / 2) / negatives AS auc,
        auc * (1 - auc) * (1 + (positives - 1) * (1 - auc) / (2 - auc) + (negatives - 1) * auc / (1 + auc))
            / (positives * negatives) AS variance
    FROM ranked
    GROUP BY run_id, task, feature, unit
)

SELECT
    * EXCLUDE (variance),
    greatest(auc - z95() * sqrt(abs(variance)), 0) AS auc_lo,
    least(auc + z95() * sqrt(abs(variance)), 1) AS auc_hi
FROM summed
