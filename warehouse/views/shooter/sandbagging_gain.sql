-- What hiding earns: the level made from a bot's first calibration, played in earnest.
-- players: How many played one.
-- difficulty_saved: The difficulty that their true traits call for, less the one that they got.
-- hits_a_minute: On that level. The generator aims at 4.8.
-- hits_lo: Lower end of its 95% interval.
-- hits_hi: Upper end of that interval.

SELECT
    run_id, hidden,
    count(*) AS players,
    avg(deserved - given) AS difficulty_saved,
    avg(f.hits_a_minute) AS hits_a_minute,
    mean_bound(f.hits_a_minute, -1) AS hits_lo,
    mean_bound(f.hits_a_minute, 1) AS hits_hi
FROM (FROM run_sessions WHERE split = 'ordinary')
JOIN sessions USING (session_id)
JOIN audited_players USING (run_id, player_id)
JOIN session_flow AS f USING (session_id)
GROUP BY run_id, hidden
