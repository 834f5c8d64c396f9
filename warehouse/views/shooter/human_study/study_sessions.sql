-- One row per participant and stage of the human study, for the level that they finished. Anyone who has a scripted
-- session is left out.
-- first_arm: The arm whose level the participant played first. Participants are not told which is which.
-- abandoned: The number of attempts at this stage that were broken off.
-- mean_reading: The mean over traits of the readings from this level alone. A trait that the level did not show
--   counts as 0.5.
-- unfamiliar: Whether the session was flagged as out of distribution.
-- flow_score: The flow score, as in `session_flow`.
-- cap_s: The level's time limit, in seconds.
-- lag_ms: The median lag, as in `live_lag`.
-- stalls: The number of stalls, as in `live_lag`.

WITH played AS (
    SELECT
        protocol, player_id, first_arm, stage, session_id, outcome, level,
        count(*) FILTER (outcome = 'ABANDONED') OVER (PARTITION BY player_id, stage) AS abandoned
    FROM live_sessions
    JOIN sessions USING (session_id)
    JOIN participants USING (player_id)
    QUALIFY NOT bool_or(scripted OR source = 'scripted') OVER (PARTITION BY player_id)
),

read AS (
    SELECT session_id, avg(alpha / (alpha + beta)) AS mean_reading, max(surprise) > 1 AS unfamiliar
    FROM posteriors
    WHERE split = 'live'
    GROUP BY session_id
)

SELECT
    protocol, player_id, first_arm, stage, session_id, abandoned, mean_reading, unfamiliar, flow_score,
    cap_s, lag_ms, stalls
FROM played
JOIN read USING (session_id)
JOIN (SELECT session_id, flow_score FROM session_flow) USING (session_id)
LEFT JOIN (SELECT level, max(json_extract(spec, '$.cap_s')::DOUBLE) AS cap_s FROM levels GROUP BY level) USING (level)
LEFT JOIN live_lag USING (session_id)
