-- For players who change, whether an updated profile ends nearer the truth than one that is never updated.
-- arm: As in `replay`.
-- error: As in `replay`.
-- frozen_error: As in `replay`.
-- error_saved: As in `replay`.
-- simultaneous_lo: Lower end of its 95% interval, widened by Bonferroni's correction for the kinds of player.
-- simultaneous_hi: Upper end of that interval.
-- verdict: On updating: `better`, `worse` or `not distinguished`.

WITH last_rounds AS (
    FROM replay
    WHERE arm <> 'steady'
    QUALIFY round = max(round) OVER (PARTITION BY run_id, arm)
),

tested AS (SELECT *, bonferroni_factor(count(*) OVER (PARTITION BY run_id)) AS factor FROM last_rounds)

SELECT
    run_id, arm, error, frozen_error, error_saved,
    widened(error_saved, error_saved_lo, factor) AS simultaneous_lo,
    widened(error_saved, error_saved_lo, -factor) AS simultaneous_hi,
    sign_verdict(simultaneous_lo, simultaneous_hi, 'better', 'worse') AS verdict
FROM tested
