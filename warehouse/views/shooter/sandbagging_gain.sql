-- What a bot gains by hiding its skill during calibration. It then plays in earnest the level that was made from
-- that calibration. There is one row per run and amount hidden.
-- players: The number of bots that played such a level.
-- difficulty_saved: The difficulty that the bots' true traits call for, minus the difficulty that they were given.
-- hits_a_minute: The mean hits a minute on that level. The generator aims for 4.8.
-- hits_lo: The lower end of the 95% interval for `hits_a_minute`.
-- hits_hi: The upper end of the 95% interval for `hits_a_minute`.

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
