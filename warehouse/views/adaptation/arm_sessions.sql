-- One row per session of each finished `adaptation` run, or of a search for the best fixed level, with how the
-- session went.
-- reader_id: The reader whose profiles the `inferred` arm used.
-- difficulty: The difficulty that was requested for the level.
-- hits_a_minute: The hits taken a minute, over the whole session. It is NULL outside the shooter.
-- survived: Whether the player survived.
-- in_band: Whether the player survived with a result inside the flow band.
-- flow_score: The flow score, as `outcomes` defines it. Lower is better.
-- value: The session's value of the challenge's measure.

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
-- A run with no rows in `run_players` is of the shooter, where a player's tier is their dodge.
LEFT JOIN (SELECT session_id, value AS dodge FROM truth WHERE trait = 'dodge') USING (session_id)
WHERE status = 'finished' AND split IN ('arms', 'search')
