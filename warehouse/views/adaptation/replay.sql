-- One row per replay run, kind of player, tier and round. In the replay loop, each round's level is made from the
-- player's profile and outcomes in the earlier rounds.
-- arm: The kind of player: `steady`, `learner`, `tiring` or `sudden`.
-- tier: The tier of steady players. It is NULL for the other kinds.
-- n: The number of players.
-- survived: The share of players who survived the round.
-- in_band: The share of players who survived with a result inside the flow band.
-- flow_score: The mean flow score. Lower is better.
-- error: The mean absolute error of the profile after the round.
-- frozen_error: The mean absolute error of the calibration profile, had it never been updated.
-- error_saved: The share of that error that updating removes: 1 - `error` / `frozen_error`.
-- error_saved_lo: The lower end of the paired 95% interval for `error_saved`.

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
