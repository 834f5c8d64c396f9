-- How each person's trait differs between conditions: one row per game, person, reader and later condition.
-- trait: The trait in this condition, as in `eta[loss]`.
-- baseline: The trait in the first condition.
-- effect: The posterior mean of `trait` - `baseline`, in the trait's own units.

WITH differences AS (
    SELECT later.game, later.player_id, later.reader_id, later.trait, baseline, unnest(later.draws) - unnest(first.draws) AS drawn
    FROM _current_draws AS later
    JOIN _trait_conditions USING (game, game_version, trait)
    JOIN _current_draws AS first
        ON (first.game, first.player_id, first.reader_id, first.trait) = (later.game, later.player_id, later.reader_id, baseline)
)

SELECT
    game, player_id, reader_id, trait, baseline,
    avg(drawn) AS effect,
    quantile_cont(drawn::DOUBLE, 0.05) AS lo,
    quantile_cont(drawn::DOUBLE, 0.95) AS hi
FROM differences
GROUP BY game, player_id, reader_id, trait, baseline
