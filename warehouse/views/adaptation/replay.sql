-- The replay loop, round by round. A round's level is made from the profile and outcomes of the rounds before.
-- arm: The kind of player: `steady`, `learner`, `tiring` or `sudden`.
-- tier: A steady player's tier. NULL for the others.
-- n: Players.
-- survived: The share who survived the round.
-- in_band: The share who survived inside the flow band.
-- flow_score: Their mean flow score.
-- error: Mean absolute error of the profile after the round.
-- frozen_error: The same for the profile from calibration.
-- error_saved: One less their ratio.
-- error_saved_lo: Lower end of its paired 95% interval.

SELECT
    run_id, arm,
    CASE WHEN arm = 'steady' THEN coalesce(p.tier, dodge) END AS tier,
    round,
    count(*) AS n,
    avg((NOT f.lost)::INT) AS survived,
    avg(f.in_band::INT) AS in_band,
    avg(f.flow_score) AS flow_score,
    avg(e.error) AS error,
    avg(e.frozen_error) AS frozen_error,
    1 - avg(e.error) / nullif(avg(e.frozen_error), 0) AS error_saved,
    student_bound(e.frozen_error - e.error, -1) / nullif(avg(e.frozen_error), 0) AS error_saved_lo
FROM round_errors AS e
JOIN (SELECT session_id, lost, in_band, flow_score FROM outcomes) AS f USING (session_id)
LEFT JOIN run_players AS p USING (run_id, player_id)
WHERE run_id IN (SELECT run_id FROM run_starts WHERE experiment = 'replay')
GROUP BY run_id, arm, 3, round
