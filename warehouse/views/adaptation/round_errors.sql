-- The error of each player's profile against their true traits at the time. There is one row per finished run, arm,
-- player and round.
-- seconds: The player's total play time up to the end of the round.
-- dodge: The player's true dodge. It is NULL outside the shooter.
-- estimated_dodge: The profile's estimate of dodge.
-- error: The mean absolute error of the profile, with each trait expressed as a quantile of its prior.
-- frozen_error: The same error for the profile as it stood after round 0.

WITH estimated AS (
    SELECT
        *,
        alpha / (alpha + beta) AS estimate,
        first(estimate) OVER (PARTITION BY run_id, arm, player_id, trait ORDER BY round) AS frozen
    FROM round_profiles
    JOIN run_finishes USING (run_id)
)

SELECT
    run_id, arm, estimated.player_id, round, session_id,
    sum(any_value(duration_s)) OVER (PARTITION BY run_id, arm, estimated.player_id ORDER BY round)
        AS seconds,
    max(value) FILTER (trait = 'dodge') AS dodge,
    max(estimate) FILTER (trait = 'dodge') AS estimated_dodge,
    avg(abs(estimate - coalesce(quantile, value))) AS error,
    avg(abs(frozen - coalesce(quantile, value))) AS frozen_error
FROM estimated
JOIN truth USING (session_id, trait)
LEFT JOIN round_truths USING (run_id, session_id, trait)
JOIN sessions USING (session_id)
GROUP BY run_id, arm, estimated.player_id, round, session_id
