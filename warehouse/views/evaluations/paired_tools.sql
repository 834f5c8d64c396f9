-- How the sides of a paired comparison differ in their use of tools: one row per run, `within`, side and tool.
-- within: The regime in which models are compared, or the model whose regimes are.
-- side: The model or regime that is compared with the baseline.
-- tool: The tool.
-- before: The share of the baseline's attempts that called it.
-- after: The share of this side's attempts that did.
-- change: `after` - `before`.
-- change_lo: The lower end of its 95% interval.
-- change_hi: The upper end of its 95% interval.
-- changed: Whether the change passes a test at 5%, after a Bonferroni correction for the run's number of rows.
-- accounts_for: The part of the gap in scores that goes with this change. It is the change times the slope, over
--   levels, of the difference in scores on the difference in use. That is an association, and not a cause.

WITH slopes AS (
    SELECT
        used.run_id, used.within, used.side, used.tool,
        finite(regr_slope(scored.after - scored.before, used.after - used.before)) AS slope
    FROM (FROM _paired_levels WHERE tool IS NOT NULL) AS used
    JOIN (FROM _paired_levels WHERE tool IS NULL) AS scored
        ON (used.run_id, used.side, used.level) = (scored.run_id, scored.side, scored.level)
        AND used.within IS NOT DISTINCT FROM scored.within
    GROUP BY used.run_id, used.within, used.side, used.tool
)

SELECT
    c.run_id, c.within, c.side, c.tool, before, after, change,
    greatest(change - margin, -1) AS change_lo,
    least(change + margin, 1) AS change_hi,
    p < 0.05 / count(*) OVER (PARTITION BY c.run_id) AS changed,
    change * slope AS accounts_for
FROM _paired_changes AS c
JOIN slopes AS s ON (c.run_id, c.side, c.tool) = (s.run_id, s.side, s.tool) AND c.within IS NOT DISTINCT FROM s.within
