-- The values beyond which a trait presses on the ends of its prior, which no population can pass.
-- Where the prior ends abruptly, that is its outer 5%. Elsewhere its table runs on for six standard deviations.
-- low_edge: The lower such value.
-- high_edge: The upper.

WITH marks AS (
    SELECT
        game, game_version, trait, sign(score) AS side,
        any_value(value) FILTER (abs(score) = 1.65) AS outer_5_percent,
        any_value(value) FILTER (abs(score) = 3) AS far,
        any_value(value) FILTER (abs(score) = 5) AS farther,
        any_value(value) FILTER (abs(score) = 6) AS bound
    FROM _trait_scales
    WHERE NOT stepped
    GROUP BY game, game_version, trait, side
),

edges AS (
    SELECT *, if(abs(far - outer_5_percent) > 4 * abs(bound - far), outer_5_percent, farther) AS edge FROM marks
)

SELECT game, game_version, trait, min(edge) AS low_edge, max(edge) AS high_edge
FROM edges
GROUP BY game, game_version, trait
