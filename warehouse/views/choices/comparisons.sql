-- Whether an option's rate or a trait differs between a baseline and another group, regime or period. There is one
-- row per run, measure and side, and every player counts once. Each side of a trait has its own population, so a
-- change is not shrunk. Traits are tested on the normal scale. The change in skill comes from its own model.
-- side: The group, regime or period that is compared with the baseline.
-- baseline: The side that it is compared with.
-- design: `paired` uses the players who are on both sides. `groups` uses those who are on only one side, and is
--   chosen when too few are on both.
-- players: The number of players in the test.
-- before: The players' mean on the baseline.
-- after: The players' mean on this side.
-- change: `after` - `before`.
-- change_lo: The lower end of the 95% interval for `change`: Student's if paired, and Welch's for groups. It is
--   never narrower than sampling error alone would make it.
-- change_hi: The upper end of the 95% interval for `change`: Student's if paired, and Welch's for groups.
-- p: The two-sided p-value for no change.
-- changed: Whether `adjusted_p` is under 0.025 divided by the run's number of comparisons.
-- withheld: The reason why there is no p-value. It is NULL if there is one.
-- adjusted_for: The context that was held fixed. If there was none, the adjusted figures are the raw ones.
-- adjusted_change: The change with that context held fixed.
-- adjusted_lo: The lower end of the 95% interval for `adjusted_change`, from a jackknife over players.
-- adjusted_hi: The upper end of that interval.
-- adjusted_p: The two-sided p-value for no adjusted change.
-- raw_changed: Whether `p` passes the threshold of `changed`.
-- inseparable: Any context that changes along with the side, and so could not be held fixed.

WITH sides AS MATERIALIZED (
    SELECT *, to_json([kind, option, trait, scale]) AS measure FROM _compared_values WHERE is_sized OR is_tested
),

pairs AS (
    SELECT
        run_id, game, measure, side, player_id, a.value AS x, b.value AS y, a.offered AS m, b.offered AS n,
        a.sessions AS x_sessions, b.sessions AS y_sessions
    FROM (
        SELECT s.* REPLACE (o.side AS side)
        FROM sides AS s
        JOIN (SELECT DISTINCT run_id, side FROM sides WHERE side <> baseline) AS o USING (run_id)
        WHERE s.side = s.baseline
    ) AS a
    FULL JOIN (FROM sides WHERE side <> baseline) AS b USING (run_id, game, measure, side, player_id)
),

chosen AS (
    SELECT *, count(x + y) OVER own >= greatest(5, least(count(x) OVER own, count(y) OVER own) / 2) AS paired
    FROM pairs
    WINDOW own AS (PARTITION BY run_id, measure, side)
    QUALIFY paired = (x + y IS NOT NULL)
),

summed AS (
    SELECT
        run_id, game, measure, side, paired,
        json_extract_string(measure, '$[2]') AS trait,
        count(*) AS players, count(x) AS xs, count(y) AS ys, avg(x) AS before, avg(y) AS after,
        avg(m / x_sessions) / avg(n / y_sessions) AS lengths,
        if(trait IS NULL, (sum(x * m) + sum(y * n)) / (sum(m) + sum(n)), 0) AS rate,
        -- The sampling variance of a pair. It is zero for a player who always or never takes the option.
        if(trait IS NULL, avg((x * m + y * n) / (m + n - 1) * (1 - (x * m + y * n) / (m + n)) * (1 / m + 1 / n)), 0) AS sampling_variance,
        greatest(var_samp(x), rate * (1 - rate) * avg(1 / m)) / xs AS u,
        greatest(var_samp(y), rate * (1 - rate) * avg(1 / n)) / ys AS v,
        sqrt(if(paired, greatest(var_samp(y - x), sampling_variance) / players, u + v)) AS se,
        sqrt(if(paired, sampling_variance / players, rate * (1 - rate) * (avg(1 / m) / xs + avg(1 / n) / ys))) AS least_se,
        floor(if(paired, players - 1, (u + v) ^ 2 / nullif(u * u / nullif(xs - 1, 0) + v * v / nullif(ys - 1, 0), 0))) AS df,
        CASE
            WHEN least(xs, ys) < 5 THEN 'this needs 5 players on each side'
            WHEN trait IS NULL AND least(rate, 1 - rate) * (sum(m) + sum(n)) < 10 THEN 'it is too seldom taken or left'
            WHEN trait IS NOT NULL AND abs(ln(lengths)) > ln(1.5) THEN 'sessions differ in length, which moves a reading'
            WHEN NOT coalesce(se > 0, false) THEN 'nothing varies'
        END AS withheld
    FROM chosen
    GROUP BY run_id, game, measure, side, paired
),

tested AS (
    SELECT
        *,
        json_extract_string(measure, '$[0]') AS kind,
        json_extract_string(measure, '$[1]') AS option,
        json_extract_string(measure, '$[3]') = 'normal' AS is_normal,
        CASE WHEN withheld IS NULL THEN 2 * student_sf(abs(after - before) / se, df) END AS own_p
    FROM summed
),

sized AS (
    SELECT *, first(own_p) OVER (PARTITION BY run_id, kind, option, trait, side ORDER BY is_normal DESC) AS tested_p
    FROM tested
    QUALIFY NOT is_normal
),

of_skill AS (
    SELECT
        run_id, game, 'skill' AS trait, side, is_paired AS paired, players, before, before + change AS after,
        standard_error AS se,
        players - 1 AS df,
        CASE
            WHEN fewest_players < 5 THEN 'this needs 5 players on each side'
            -- The prior alone would leave 1.4 logits.
            WHEN se > 1 THEN 'the sides have too few levels in common to tell skill from difficulty'
        END AS withheld,
        2 * student_sf(abs(change) / se, df) AS tested_p
    FROM compared_skill
    JOIN run_starts USING (run_id)
),

adjusted AS (
    SELECT
        raw.*, covariates, inseparable,
        coalesce(a.change, after - before) AS adjusted_change,
        if(a.change IS NULL, se, greatest(standard_error, least_se)) AS adjusted_se,
        coalesce(a.df, raw.df) AS adjusted_df,
        if(a.change IS NULL, tested_p, 2 * student_sf(abs(t) * standard_error / adjusted_se, a.df)) AS p_in_context
    FROM (FROM sized UNION ALL BY NAME FROM of_skill) AS raw
    LEFT JOIN context_adjustments AS a
        ON (a.run_id, a.side) = (raw.run_id, raw.side)
        AND to_json([a.kind, a.option, a.trait]) = to_json([raw.kind, raw.option, raw.trait])
)

SELECT
    run_id, game, kind, option, trait, side,
    json_extract_string(settings, '$.sides[0]') AS baseline,
    if(paired, 'paired', 'groups') AS design,
    players, before, after, after - before AS change,
    CASE WHEN withheld IS NULL THEN change - t95(df) * se END AS change_lo,
    CASE WHEN withheld IS NULL THEN change + t95(df) * se END AS change_hi,
    CASE WHEN withheld IS NULL THEN tested_p END AS p,
    coalesce(withheld IS NULL AND p_in_context < threshold, false) AS changed,
    withheld,
    coalesce(covariates, []) AS adjusted_for,
    adjusted_change,
    CASE WHEN withheld IS NULL THEN adjusted_change - t95(adjusted_df) * adjusted_se END AS adjusted_lo,
    CASE WHEN withheld IS NULL THEN adjusted_change + t95(adjusted_df) * adjusted_se END AS adjusted_hi,
    CASE WHEN withheld IS NULL THEN p_in_context END AS adjusted_p,
    coalesce(p < threshold, false) AS raw_changed,
    coalesce(inseparable, []) AS inseparable
FROM (SELECT *, 0.025 / count(*) FILTER (withheld IS NULL) OVER (PARTITION BY run_id) AS threshold FROM adjusted)
JOIN run_starts USING (run_id, game)
