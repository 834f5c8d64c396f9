-- Each player who has a session that was not abandoned, and whether the report lists them unasked.
-- who: As in `_session_kinds`.
-- sessions: Those that were not abandoned.
-- is_listed: False for a bot, unless readers were tested on it and the game has no logs.
-- is_peer: Whether others of their kind are compared with them. That is the listed ones, or everyone if none is listed.

WITH tested AS (
    SELECT session_id
    FROM run_sessions
    JOIN shown_runs USING (run_id)
    WHERE experiment = 'recovery' AND split = 'test'
        AND game NOT IN (SELECT game FROM runs WHERE experiment = 'import' AND status = 'finished')
),

by_player AS (
    SELECT
        game, player_id,
        min(s.who) AS who,
        count(*) AS sessions,
        bool_or(s.who <> 'bot' OR session_id IN (FROM tested)) AS is_listed
    FROM _session_kinds AS s
    WHERE outcome IS DISTINCT FROM 'ABANDONED'
    GROUP BY game, player_id
)

SELECT *, is_listed OR NOT bool_or(is_listed) OVER (PARTITION BY game, who) AS is_peer
FROM by_player
