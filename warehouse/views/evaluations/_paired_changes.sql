-- The mean difference over levels, in the score or in the use of a tool. Its standard error is clustered, with the
-- correction and the degrees of freedom of Bell and McCaffrey (2002). Without clusters, that is the paired t test.
-- within: The regime in which models are compared, or the model whose regimes are.
-- side: The model or regime that is compared with the baseline.
-- baseline: The first side.
-- tool: The tool whose use this is. It is NULL for the score.
-- levels: The number of levels that both sides have.
-- clusters: The number of groups of related levels.
-- before: The baseline's mean.
-- after: This side's mean.
-- change: `after` - `before`.
-- standard_error: Its standard error.
-- margin: Half the width of its 95% interval.
-- unpaired_margin: The same, had the two sides had different levels.
-- p: The two-sided p-value for no change.

WITH by_cluster AS (
    SELECT
        run_id, within, side, baseline, tool,
        count(*) AS size,
        size / sum(size) OVER whole AS share,
        avg(before) AS own_before,
        avg(after) AS own_after,
        own_before - sum(sum(before)) OVER whole / sum(size) OVER whole AS before_residual,
        own_after - sum(sum(after)) OVER whole / sum(size) OVER whole AS after_residual,
        share * share / nullif(1 - share, 0) AS leverage,
        least(min(before), min(after), 0) AS lowest,
        greatest(max(before), max(after), 1) AS highest
    FROM _paired_levels
    GROUP BY run_id, within, side, baseline, tool, cluster
    WINDOW whole AS (PARTITION BY run_id, within, side, tool)
),

summed AS (
    SELECT
        run_id, within, side, baseline, tool,
        sum(size)::BIGINT AS levels,
        count(*) AS clusters,
        count(*) FILTER (abs(own_after - own_before) > 1e-12) AS differing,
        sum(share * own_before) AS before,
        sum(share * own_after) AS after,
        after - before AS change,
        sqrt(sum(leverage * (after_residual - before_residual) ^ 2)) AS standard_error,
        sqrt(sum(leverage * (after_residual ^ 2 + before_residual ^ 2))) AS unpaired_error,
        greatest(1 / (sum(share ^ 2) + sum(leverage) ^ 2 - sum(leverage ^ 2)), 1) AS df,
        max(highest) - min(lowest) AS span
    FROM by_cluster
    GROUP BY run_id, within, side, baseline, tool
),

-- Six clusters that all lean one way are the fewest that pass a sign test. With fewer, or with no spread, the standard
-- error says little. The margin is then at least the exact bound on a share of levels of which none was seen.
floored AS (
    SELECT *, if(differing < 6 OR coalesce(standard_error, 0) < 1e-12, span * (1 - 0.025 ^ (1 / clusters)), 0) AS least_margin
    FROM summed
)

SELECT
    run_id, within, side, baseline, tool, levels, clusters, before, after, change, standard_error,
    greatest(t95(df) * standard_error, least_margin) AS margin,
    t95(df) * unpaired_error AS unpaired_margin,
    least(greatest(2 * student_sf(abs(change) / nullif(standard_error, 0), df), 2 * 0.5 ^ differing), 1) AS p
FROM floored
