-- Each reader's latest estimate from each single session, among `current_runs`: one row per session, reader and
-- trait.

SELECT run_id, game, game_version, player_id, session_id, reader_id, split, trait, estimate, lo, hi
FROM readings
JOIN current_runs USING (run_id)
JOIN (SELECT session_id, player_id FROM sessions WHERE source = 'imported' OR outcome IS DISTINCT FROM 'ABANDONED') USING (session_id)
QUALIFY row_number() OVER (
    PARTITION BY session_id, reader_id, trait ORDER BY finished_at DESC, run_id, split
) = 1
