-- The sessions of each finished `adaptation` run or search for the best fixed level, with their flow.
-- reader_id: The reader behind the `inferred` arm.
-- difficulty: The difficulty that the level was ordered at.
-- hits_a_minute: Over the whole session, in the shooter.
-- survived: Whether the player did.
-- in_band: Whether they survived inside the flow band.
-- flow_score: Lower is better.
-- value: The challenge's measure.

SELECT
    run_id,
    json_extract_string(settings, '$.reader') AS reader_id,
    arm,
    coalesce(tier, dodge) AS tier,
    player_id, session_id, level, difficulty,
    if(o.game = 'shooter', value, NULL) AS hits_a_minute,
    NOT lost AS survived,
    in_band, flow_score, value
FROM run_sessions
JOIN runs USING (run_id)
JOIN outcomes AS o USING (session_id)
LEFT JOIN run_players USING (run_id, player_id)
-- A run that stored no players is the shooter's.
LEFT JOIN (SELECT session_id, value AS dodge FROM truth WHERE trait = 'dodge') USING (session_id)
WHERE status = 'finished' AND split IN ('arms', 'search')
