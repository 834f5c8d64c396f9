-- How far each player's random intercepts and slopes lie from the typical player's, in each game's latest fit.
-- distance: In posterior standard deviations.
-- stands_out: Whether that is significant at 5%, after Bonferroni's correction for the player's number of rows.

WITH effects AS (
    SELECT run_id, player_id, NULL AS response, kind, option, adjusted AS estimate, lo, hi, typical FROM tendency_fits
    UNION ALL
    SELECT run_id, player_id, response, kind, option, estimate, lo, hi, typical FROM response_fits
),

measured AS (
    SELECT
        game, player_id, response, kind, option,
        abs(estimate - if(estimate > typical, lo, hi)) / z90() AS standard_error,
        coalesce(abs(estimate - typical) / nullif(standard_error, 0), 0) AS distance,
        count(*) OVER (PARTITION BY game, player_id) AS tests
    FROM effects
    JOIN latest_runs USING (run_id)
)

SELECT game, player_id, response, kind, option, distance, distance > z95() * bonferroni_factor(tests) AS stands_out
FROM measured
