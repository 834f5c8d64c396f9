-- Each side beside the baseline, for each option's rate and each trait. Every player counts once.
-- Each side of a trait has a population of its own, so a change is not shrunk, and it is tested on the normal scale.
-- side: The group, regime or period.
-- baseline: The side that it is set beside.
-- design: `paired` takes the players who are on both sides. `groups` takes those on only one, if they are more.
-- players: Those who count.
-- before: Their mean on the baseline.
-- after: Their mean on this side.
-- change: after - before.
-- change_lo: Lower end of Student's 95% interval, or Welch's for groups. It is never narrower than chance alone makes it.
-- change_hi: Upper end.
-- p: The two-sided chance of such a change, if there were none.
-- changed: Whether p is under 0.025 divided by the run's number of comparisons.
-- withheld: Why there is no p, if there is none.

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
        -- A player who always or never takes an option adds no chance to a pair.
        if(trait IS NULL, avg((x * m + y * n) / (m + n - 1) * (1 - (x * m + y * n) / (m + n)) * (1 / m + 1 / n)), 0) AS luck,
        greatest(var_samp(x), rate * (1 - rate) * avg(1 / m)) / xs AS u,
        greatest(var_samp(y), rate * (1 - rate) * avg(1 / n)) / ys AS v,
        sqrt(if(paired, greatest(var_samp(y - x), luck) / players, u + v)) AS se,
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
)

SELECT
    run_id, game, kind, option, trait, side,
    json_extract_string(settings, '$.sides[0]') AS baseline,
    if(paired, 'paired', 'groups') AS design,
    players, before, after, after - before AS change,
    CASE WHEN withheld IS NULL THEN change - t95(df) * se END AS change_lo,
    CASE WHEN withheld IS NULL THEN change + t95(df) * se END AS change_hi,
    CASE WHEN withheld IS NULL THEN tested_p END AS p,
    coalesce(p < 0.025 / count(*) FILTER (withheld IS NULL) OVER (PARTITION BY run_id), false) AS changed,
    withheld
FROM sized
JOIN run_starts USING (run_id, game)
