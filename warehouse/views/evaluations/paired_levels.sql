-- The levels that account for a paired comparison's gap: one row per run, `within`, side and level.
-- within: The regime in which models are compared, or the model whose regimes are.
-- side: The model or regime that is compared with the baseline.
-- topic: The level's topic.
-- before: The baseline's mean score on it.
-- after: This side's mean score on it.
-- contribution: Its part of the comparison's `change`. These add up to that.

SELECT
    run_id, within, side, level, topic, before, after,
    (after - before) / count(*) OVER (PARTITION BY run_id, within, side) AS contribution
FROM _paired_levels
WHERE tool IS NULL
