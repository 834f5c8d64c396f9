-- The values beyond which an estimate counts as being at an end of its trait's prior. If the prior ends abruptly,
-- as a uniform does, they cut off its outer 5% on each side. Otherwise they are at -3 and 3 on the normal scale.
-- low_edge: The lower of the two values.
-- high_edge: The upper of the two values.

WITH marks AS (
    SELECT
        game, game_version, trait, sign(score) AS side,
        any_value(value) FILTER (abs(score) = 1.65) AS at_5_percent,
        any_value(value) FILTER (abs(score) = 3) AS at_3,
        any_value(value) FILTER (abs(score) = 4) AS at_4,
        any_value(value) FILTER (abs(score) = 5) AS at_5
    FROM _trait_scales
    WHERE NOT stepped
    GROUP BY game, game_version, trait, side
),

-- From 3 to 4 a uniform moves 42 times as far as from 4 to 5. A log-normal, which only fades out, moves
-- exp(sigma) times as far.
edges AS (SELECT *, if(abs(at_4 - at_3) > 30 * abs(at_5 - at_4), at_5_percent, at_3) AS edge FROM marks)

SELECT game, game_version, trait, min(edge) AS low_edge, max(edge) AS high_edge
FROM edges
GROUP BY game, game_version, trait
