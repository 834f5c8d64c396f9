-- How the profile's error falls with play time, under each way of choosing the next level. There is one row per
-- run, arm and round, and every arm has the same players.
-- arm: `chosen` picks each probe adaptively, `standard` plays the standard level, and any other arm repeats the
--   short probe of that name.
-- round: The number of levels that have been played, minus one.
-- n: The number of players.
-- seconds: The mean total play time so far.
-- error: The mean absolute error of the profile.
-- excess: This error minus that of the `chosen` arm at its last round, paired by player.
-- excess_lo: The lower end of the 95% interval for `excess`.
-- excess_hi: The upper end of the 95% interval for `excess`.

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
