-- Error against play time, for the same players under each way of choosing what they play.
-- arm: `chosen`, `standard`, or the one short probe that is played every time.
-- round: Levels played, less one.
-- n: Players.
-- seconds: Mean play time so far, all of it counted.
-- error: Mean absolute error of the profile.
-- excess: This error less that of `chosen` at its last round, paired by player.
-- excess_lo: Lower end of its 95% interval.
-- excess_hi: Upper end.

WITH errors AS MATERIALIZED (
    FROM round_errors WHERE run_id IN (SELECT run_id FROM run_starts WHERE experiment = 'probing')
),

chosen AS (
    SELECT run_id, player_id, arg_max(error, round) AS chosen_error
    FROM errors
    WHERE arm = 'chosen'
    GROUP BY run_id, player_id
)

SELECT
    run_id, arm, round,
    count(*) AS n,
    avg(e.seconds) AS seconds,
    avg(e.error) AS error,
    avg(e.error - chosen_error) AS excess,
    mean_bound(e.error - chosen_error, -1) AS excess_lo,
    mean_bound(e.error - chosen_error, 1) AS excess_hi
FROM errors AS e
JOIN chosen USING (run_id, player_id)
GROUP BY run_id, arm, round
