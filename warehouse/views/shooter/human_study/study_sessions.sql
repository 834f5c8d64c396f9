-- Each participant's finished level at each stage. Anyone with a scripted session is left out.
-- first_arm: Which of the two blind levels came first.
-- abandoned: Tries at this stage that were broken off.
-- mean_reading: The mean of that level's own readings. A trait that it did not show counts as 0.5.
-- unfamiliar: Whether it rang the alarm.
-- flow_score: See `session_flow`.
-- cap_s: The longest that the level could last.
-- lag_ms: See `live_lag`.
-- stalls: See `live_lag`.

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
