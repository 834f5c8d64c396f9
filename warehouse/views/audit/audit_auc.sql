-- How well each of an audit's classifiers tells its two groups apart: one row per run, task, feature and unit. A
-- high AUC shows that information leaks. An AUC near 0.5, which is chance, shows only that this classifier found no
-- leak.
-- feature: `all` for every feature, the name of a feature that was used alone, or the number of a permutation of
--   the labels.
-- unit: For a probe of hidden states, the training seed that was held out.
-- positives: The number of cases in the first group.
-- negatives: The number of cases in the second group.
-- auc: The area under the ROC curve: the probability that a case of the first group scores above one of the second.
--   Ties count half.
-- auc_lo: The lower end of the 95% interval for `auc`, by Hanley and McNeil (1982).
-- auc_hi: The upper end of the 95% interval for `auc`, by Hanley and McNeil (1982).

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
