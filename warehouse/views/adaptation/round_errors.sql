-- Each player's profile beside their traits at the time: one row per finished run, arm and round.
-- seconds: Play time up to the end of the round.
-- dodge: Their true dodge, in the shooter.
-- estimated_dodge: The profile's.
-- error: Mean absolute error of the profile, over the traits' quantiles.
-- frozen_error: The same for the profile as it stood after round 0.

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
