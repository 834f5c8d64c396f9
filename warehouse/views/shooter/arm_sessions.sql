-- The sessions of each finished `adaptation` run or search for the best fixed level, with their flow.
-- reader_id: The reader behind the `inferred` arm.
-- difficulty: The D that the level was ordered at.
-- hits_a_minute: Over the whole session.
-- survived: Whether the player did.
-- in_band: Whether they survived inside the flow band.
-- flow_score: Lower is better.

WITH ordered AS (SELECT level, min(target) AS difficulty FROM generated_levels GROUP BY level)

SELECT
    run_id,
    json_extract_string(settings, '$.reader') AS reader_id,
    arm,
    truth.value AS tier,
    player_id, session_id, level, difficulty, hits_a_minute, survived, in_band, flow_score
FROM run_sessions
JOIN runs USING (run_id)
JOIN sessions USING (session_id)
JOIN truth USING (session_id)
JOIN session_flow USING (session_id)
JOIN ordered USING (level)
WHERE status = 'finished' AND split IN ('arms', 'search') AND trait = 'dodge'
