-- The levels that both sides of a paired comparison have, with each side's value.
-- within: The regime in which models are compared, or the model whose regimes are.
-- side: The model or regime that is compared with the baseline.
-- baseline: The first side.
-- topic: The level's topic.
-- cluster: The group of related levels.
-- tool: The tool whose use this is. It is NULL for the score.
-- before: The baseline's value.
-- after: This side's value.

SELECT a.run_id, a.within, b.side, a.side AS baseline, a.level, a.topic, a.cluster, a.tool, a.value AS before, b.value AS after
FROM (FROM paired_values WHERE is_baseline) AS a
JOIN (FROM paired_values WHERE NOT is_baseline) AS b
    ON (a.run_id, a.level) = (b.run_id, b.level)
    AND a.within IS NOT DISTINCT FROM b.within AND a.tool IS NOT DISTINCT FROM b.tool
