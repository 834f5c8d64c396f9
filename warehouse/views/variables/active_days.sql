-- The days on which each player appears in a game's dated logs: one row per game, player and day, in UTC.
-- day: The date.
-- days_since_first: The number of days since the player's first, which is day 0.

WITH offsets AS (
    SELECT session_id, t_s FROM decisions SEMI JOIN imported_sessions USING (session_id)
    UNION ALL
    SELECT session_id, t_s FROM attempts
),

moments AS (
    SELECT game, player_id, epoch(started_at) + coalesce(t_s, 0) AS unix_time
    FROM offsets
    JOIN sessions USING (session_id)
    UNION ALL
    SELECT game, player_id, epoch(started_at) FROM imported_outcomes
),

days AS (
    SELECT DISTINCT game, player_id, DATE '1970-01-01' + floor(unix_time / 86400)::INT AS day
    FROM moments
    WHERE unix_time IS NOT NULL
)

SELECT game, player_id, day, day - min(day) OVER (PARTITION BY game, player_id) AS days_since_first
FROM days
