-- The AUC of a probe on a model's hidden states, and of its null controls: one row per run and task. The unit of
-- analysis is the training seed.
-- seeds: The number of held-out seeds that had inputs on which both models gave the same label.
-- auc: The mean AUC over seeds. The probe shows something only if its AUC is high and those of the null controls
--   are not.
-- auc_lo: The lower end of Student's 95% interval for `auc`, over seeds.
-- auc_hi: The upper end of Student's 95% interval for `auc`, over seeds.
-- lowest: The lowest AUC of any seed or permutation.
-- highest: The highest AUC of any seed or permutation.

WITH by_seed AS (
    SELECT run_id, task, unit, avg(auc) AS mean, min(auc) AS lowest, max(auc) AS highest
    FROM audit_auc
    WHERE unit <> ''
    GROUP BY run_id, task, unit
),

pooled AS (
    SELECT
        run_id, task,
        count(*) AS seeds,
        avg(mean) AS auc,
        t95(count(*) - 1) * stddev_samp(mean) / sqrt(count(*)) AS margin,
        min(lowest) AS lowest,
        max(highest) AS highest
    FROM by_seed
    GROUP BY run_id, task
)

SELECT
    run_id, task, seeds, auc,
    CASE WHEN seeds > 1 THEN greatest(auc - margin, 0) END AS auc_lo,
    CASE WHEN seeds > 1 THEN least(auc + margin, 1) END AS auc_hi,
    lowest, highest
FROM pooled
