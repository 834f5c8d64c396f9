-- Two summaries of `level_pairs` for each admission run and trait: whether any step is reversed, and how many
-- levels differ. Levels are merged greedily from the lowest upward. A level joins the group before it unless its
-- AUC against that whole group reaches 0.7.
-- reversal_p: The smallest Holm-adjusted p-value for a reversed step between adjacent levels.
-- effective_levels: The number of groups that are left after merging.

WITH RECURSIVE pairs AS MATERIALIZED (FROM level_pairs),

-- For a group that starts at `low`, the AUC of `high` against all levels from `low` up to it.
against_group AS (
    SELECT
        run_id, trait, low, high,
        sum(u) OVER members / sum(n_low * n_high) OVER members AS auc
    FROM pairs
    WINDOW members AS (PARTITION BY run_id, trait, high ORDER BY low DESC)
),

next_start AS (
    SELECT run_id, trait, low, min(high) AS high
    FROM against_group
    WHERE auc >= 0.7
    GROUP BY run_id, trait, low
),

starts AS (
    SELECT run_id, trait, min(low) AS low FROM pairs GROUP BY run_id, trait
    UNION ALL
    SELECT run_id, trait, high FROM starts JOIN next_start USING (run_id, trait, low)
),

merged AS (
    SELECT run_id, trait, count(*) AS effective_levels FROM starts GROUP BY run_id, trait
),

-- Holm's smallest adjusted p-value is the smallest raw one times the number of tests.
reversals AS (
    SELECT run_id, trait, least(min(p_reversed) * count(*), 1) AS reversal_p
    FROM pairs
    WHERE adjacent
    GROUP BY run_id, trait
)

SELECT run_id, trait, reversal_p, effective_levels
FROM reversals
JOIN merged USING (run_id, trait)
