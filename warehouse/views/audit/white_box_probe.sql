-- The probe on hidden states, and its null checks. The training seed is the unit.
-- seeds: Held-out seeds that had inputs on which both models gave the same label.
-- auc: The mean over seeds. The probe means something only if it is high and the nulls are not.
-- auc_lo: Lower end of Student's 95% interval over seeds.
-- auc_hi: Upper end of that interval.
-- lowest: The lowest AUC of any seed or shuffle.
-- highest: The highest.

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
