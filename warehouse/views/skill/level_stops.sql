-- Where players stop playing: one row per game and level of `level_difficulty`. It suits a game whose levels come in
-- an order. A player has not stopped if they ever won the last level that ten players have tried, or one after it.
-- Nor have they if the log has dates, and they played in its last week (or its last quarter, if that is shorter).
-- level: The level, as the log names it.
-- position: As in `level_difficulty`.
-- players: The number of players who attempted it, apart from those who are still at it.
-- stopped: The number of them whose last attempt was here.
-- stop_rate: `stopped` divided by `players`.
-- stop_rate_lo: The lower end of the 95% Wilson interval for `stop_rate`.
-- stop_rate_hi: The upper end of the 95% Wilson interval for `stop_rate`.
-- after_loss: The share of those who stopped whose last row had no win.
-- nearby_rate: The stop rate over the five levels on each side of it.
-- is_drop_off: Whether 5 or more stopped, at over twice `nearby_rate`, after a Bonferroni correction for the levels.

WITH by_session AS (
    SELECT
        game, player_id, started_at, position,
        last.level, last.wins,
        epoch(started_at) + coalesce(last.t_s, 0) AS ended
    FROM (SELECT session_id, arg_max({level: level, wins: wins, t_s: t_s}, seq) AS last FROM attempts GROUP BY 1)
    JOIN sessions USING (session_id)
    JOIN imported_sessions USING (session_id)
),

last_attempts AS (
    SELECT
        game, player_id, level, wins,
        coalesce(
            max(ended) OVER whole - ended < least(7 * 86400, (max(ended) OVER whole - min(epoch(started_at)) OVER whole) / 4),
            false
        ) AS is_active
    FROM by_session
    WINDOW whole AS (PARTITION BY game)
    QUALIFY row_number() OVER (PARTITION BY game, player_id ORDER BY started_at DESC NULLS LAST, position DESC) = 1
),

met AS (
    SELECT a.game, a.level, count(DISTINCT player_id) AS met_by
    FROM attempts AS a
    JOIN sessions USING (session_id)
    GROUP BY a.game, a.level
),

levels_in_order AS (
    SELECT
        run_id, game, level, position, met_by,
        position >= coalesce(max(position) FILTER (met_by >= 10) OVER whole, max(position) OVER whole) AS is_at_end
    FROM level_difficulty
    JOIN met USING (game, level)
    WINDOW whole AS (PARTITION BY game)
),

finishers AS (
    SELECT DISTINCT game, player_id, true AS has_finished
    FROM (SELECT session_id FROM attempts SEMI JOIN (FROM levels_in_order WHERE is_at_end) USING (game, level) WHERE wins > 0)
    JOIN sessions USING (session_id)
),

counted AS (
    SELECT
        run_id, game, level, position,
        met_by - count(*) FILTER (is_active) AS players,
        count(*) FILTER (NOT is_active AND has_finished IS NULL) AS stopped,
        count(*) FILTER (NOT is_active AND has_finished IS NULL AND wins = 0) AS losers
    FROM levels_in_order
    LEFT JOIN last_attempts USING (game, level)
    LEFT JOIN finishers USING (game, player_id)
    GROUP BY run_id, game, level, position, met_by
),

rated AS (
    SELECT
        *,
        stopped / nullif(players, 0) AS stop_rate,
        sum(stopped) OVER nearby / nullif(sum(players) OVER nearby, 0) AS nearby_rate,
        normal_isf(0.025 / count(*) OVER (PARTITION BY game)) AS strict_z
    FROM counted
    WINDOW nearby AS (PARTITION BY game ORDER BY position ROWS BETWEEN 5 PRECEDING AND 5 FOLLOWING EXCLUDE CURRENT ROW)
)

SELECT
    run_id, game, level, position, players, stopped, stop_rate,
    wilson(stop_rate, players, z95(), -1) AS stop_rate_lo,
    wilson(stop_rate, players, z95(), 1) AS stop_rate_hi,
    losers / nullif(stopped, 0) AS after_loss,
    nearby_rate,
    coalesce(stopped >= 5 AND wilson(stop_rate, players, strict_z, -1) > 2 * nearby_rate, false) AS is_drop_off
FROM rated
WHERE game NOT IN (SELECT game FROM eval_logs)
