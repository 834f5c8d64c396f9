-- The topics that account for a paired comparison's gap: one row per run, `within`, side and topic.
-- within: The regime in which models are compared, or the model whose regimes are.
-- side: The model or regime that is compared with the baseline.
-- topic: The value of the `--topic` key, or else Inspect's task.
-- levels: The number of its levels that both sides have a score on.
-- change: The mean difference on those.
-- change_lo: The lower end of its 95% interval, with no allowance for clusters or for the number of topics.
-- change_hi: The upper end of that interval.
-- contribution: Its part of the comparison's `change`. These add up to that.

SELECT
    run_id, within, side, topic,
    count(*) AS levels,
    avg(after - before) AS change,
    student_bound(after - before, -1) AS change_lo,
    student_bound(after - before, 1) AS change_hi,
    sum(contribution) AS contribution
FROM paired_levels
GROUP BY run_id, within, side, topic
