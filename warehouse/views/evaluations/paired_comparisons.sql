-- How two models, or two regimes of one model, differ on the same levels: one row per run, `within` and side. Each
-- level counts once, however many epochs it has.
-- within: The regime in which models are compared, or the model whose regimes are.
-- side: The model or regime that is compared with the baseline.
-- baseline: The first side.
-- levels: The number of levels that both sides have a score on.
-- clusters: The number of groups of related levels among those.
-- unpaired_levels: The number of levels that only one side has a score on. They are left out.
-- before: The baseline's mean score.
-- after: This side's mean score.
-- change: `after` - `before`.
-- standard_error: Its standard error, clustered.
-- change_lo: The lower end of its 95% interval.
-- change_hi: The upper end of its 95% interval.
-- unpaired_width: The width that the interval would have had without pairing.
-- p: The two-sided p-value for no change. It is never below that of a sign test on the clusters that differ.
-- changed: Whether `p` is under 0.05 divided by the run's number of rows (Bonferroni).
-- target_change: The `--effect`, or else the size of `change`.
-- more_levels: The further levels with which a true change of `target_change` would be found four times in five.

WITH tested AS (
    SELECT *, 0.05 / count(*) OVER (PARTITION BY run_id) AS threshold FROM _paired_changes WHERE tool IS NULL
),

sizes AS (
    SELECT run_id, within, side, count(*) AS size FROM paired_values WHERE tool IS NULL GROUP BY run_id, within, side
),

planned AS (
    SELECT
        t.*, game,
        own.size + first.size - 2 * levels AS unpaired_levels,
        coalesce(try_cast(json_extract_string(settings, '$.effect') AS DOUBLE), abs(change)) AS target_change,
        (normal_isf(threshold / 2) + normal_isf(0.2)) * margin / z95() AS detectable
    FROM tested AS t
    JOIN run_starts USING (run_id)
    JOIN sizes AS own ON (own.run_id, own.side) = (t.run_id, t.side) AND own.within IS NOT DISTINCT FROM t.within
    JOIN sizes AS first ON (first.run_id, first.side) = (t.run_id, t.baseline) AND first.within IS NOT DISTINCT FROM t.within
)

SELECT
    run_id, game, within, side, baseline, levels, clusters, unpaired_levels, before, after, change, standard_error,
    change - margin AS change_lo,
    change + margin AS change_hi,
    2 * unpaired_margin AS unpaired_width,
    p,
    p < threshold AS changed,
    target_change,
    if(target_change > 1e-9, greatest(try_cast(ceil(levels * (detectable / target_change) ^ 2) AS BIGINT) - levels, 0), NULL) AS more_levels
FROM planned
