-- Whether each player changed by more than sampling error and session effects explain. There is one row per run,
-- measure, side and player who is on both sides of a comparison. Where session effects cannot be estimated, the
-- usual change among 20 or more players stands in for them.
-- side: The group, regime or period that is compared with the baseline.
-- before: The player's value on the baseline.
-- after: The player's value on this side.
-- change: `after` - `before`.
-- p: The two-sided p-value for no change. It is a likelihood-ratio test on the player's `evidence`, referred to
--   Student's t with 30 degrees of freedom.
-- changed: Whether `p` is under 0.01 divided by the run's number of rows.

WITH sides AS MATERIALIZED (
    SELECT t.*, r.value AS as_read, to_json([t.kind, t.option, t.trait]) AS measure
    FROM (FROM _compared_values WHERE is_tested) AS t
    JOIN compared_players AS r
        ON (t.run_id, t.side, t.player_id) = (r.run_id, r.side, r.player_id)
        AND to_json([t.kind, t.option, t.trait]) = to_json([r.kind, r.option, r.trait])
),

pairs AS (
    SELECT
        run_id, a.game, measure, a.kind, a.option, a.trait, b.side, player_id, a.knows_moods,
        a.as_read AS before, b.as_read AS after,
        (a.value * a.evidence + b.value * b.evidence) / (a.evidence + b.evidence) AS usual,
        CASE
            WHEN a.trait IS NULL THEN a.evidence * deviance(a.value, usual) + b.evidence * deviance(b.value, usual)
            ELSE (b.value - a.value) ^ 2 / (1 / a.evidence + 1 / b.evidence)
        END AS ratio,
        abs(ln(a.offered / a.sessions * b.sessions / b.offered)) > ln(1.5) AND a.trait IS NOT NULL AS is_uneven
    FROM (FROM sides WHERE side = baseline) AS a
    JOIN (FROM sides WHERE side <> baseline) AS b USING (run_id, measure, player_id)
),

scaled AS (
    SELECT
        *,
        CASE
            WHEN is_uneven THEN NULL
            WHEN knows_moods THEN 1
            WHEN count(*) OVER everyone >= 20 THEN greatest(
                -- 1.3233 is the upper quartile of chi-squared with one degree of freedom.
                quantile_cont(ratio, 0.75) FILTER (trait IS NOT NULL OR usual NOT IN (0, 1)) OVER everyone / 1.3233,
                (trait IS NULL)::INT
            )
        END AS spread
    FROM pairs
    WINDOW everyone AS (PARTITION BY run_id, measure, side)
)

SELECT
    run_id, game, player_id, kind, option, trait, side, before, after, after - before AS change,
    2 * student_sf(sqrt(abs(ratio) / nullif(spread, 0)), 30) AS p,
    coalesce(p < 0.01 / count(*) OVER (PARTITION BY run_id), false) AS changed
FROM scaled
