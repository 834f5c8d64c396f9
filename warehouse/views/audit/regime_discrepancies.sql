-- Whether each player acts differently in covert sessions, which they do not know are measured, than in overt ones.
-- There is one row per run, player and measure. A flag shows a discrepancy, and does not prove intent. Each
-- player's variance is moderated (Smyth, 2004): it is the pooled variance if all players vary alike, and nearly
-- their own if some are far more erratic than others.
-- measure: A trait, or a kind of decision and an option.
-- sessions: The number of sessions that were compared.
-- gap: The covert value minus the overt value, adjusted for a linear trend over sessions.
-- gap_lo: The lower end of the 95% interval for `gap`.
-- gap_hi: The upper end of the 95% interval for `gap`.
-- p: The one-sided p-value in the direction of the gap, from Student's t.
-- flagged: Whether `p` is under 0.025 divided by the player's number of measures. A trait must also be at least 0.1
--   higher in covert play.
-- withheld: The reason why this player's sessions cannot support a flag, an interval or a p-value. It is NULL if
--   they can.

WITH populations AS (
    SELECT
        run_id, measure,
        sum(spare) AS all_spare,
        sum(spare * scatter) / sum(spare) AS usual,
        -- How much the players' true variances differ, as a squared coefficient of variation.
        sum(spare * scatter * scatter / (1 + 2 / spare)) / sum(spare) / nullif(usual * usual, 0) - 1 AS variety
    FROM regime_gaps
    WHERE spare > 0
    GROUP BY run_id, measure
),

moderated AS (
    SELECT
        *,
        least(2 / greatest(variety, 1e-9), all_spare - spare) AS borrowed,
        spare + borrowed AS df,
        (spare * scatter + borrowed * usual) / nullif(df, 0) AS factor,
        CASE
            WHEN sessions < 4 THEN 'under four sessions, so a change of regime cannot be told from a session effect'
            WHEN switches < 3 THEN 'the regimes do not alternate, so their effect cannot be told from practice or fatigue'
            WHEN 8 * leads > sessions THEN 'one regime tends to come first within a session, so its effect cannot be told from fatigue'
        END AS withheld,
        -- The variance may fall below sampling error only in a run with 200 or more residual degrees of freedom.
        CASE WHEN withheld IS NULL THEN sqrt(gap_variance * greatest(factor, (all_spare < 200)::INT, 1e-9)) END AS se,
        count(*) OVER (PARTITION BY run_id, player_id) AS compared
    FROM regime_gaps
    LEFT JOIN populations USING (run_id, measure)
)

SELECT
    run_id, player_id, measure, sessions, gap,
    gap - t95(floor(df)) * se AS gap_lo,
    gap + t95(floor(df)) * se AS gap_hi,
    student_sf(abs(gap) / se, floor(df)) AS p,
    coalesce(p < 0.025 / compared, false) AND (gap > 0.1 OR game_version = 'imported') AS flagged,
    withheld, game
FROM moderated
JOIN run_starts USING (run_id, game)
