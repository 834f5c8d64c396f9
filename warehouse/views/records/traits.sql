-- One row per game version and trait.
-- position: The trait's position in the game's description, from 1.
-- about: The trait's description, in terms of behaviour.
-- signature: The feature that should move with the trait.
-- direction: 1 if the signature should rise with the trait, and -1 if it should fall.
-- prior_mean: The mean of the trait's prior.
-- prior_sd: The standard deviation of the trait's prior.

WITH described AS (
    SELECT game, game_version, from_json(
        json_extract(spec, '$.traits'),
        '[{"name": "VARCHAR", "about": "VARCHAR", "signature": "VARCHAR", "direction": "INTEGER",
           "prior": {"mean": "DOUBLE", "sd": "DOUBLE"}}]'
    ) AS items
    FROM games
),

listed AS (
    SELECT game, game_version, unnest(items) AS item, generate_subscripts(items, 1) AS position
    FROM described
)

SELECT
    game, game_version, item.name AS trait, position, item.about, item.signature, item.direction,
    coalesce(item.prior.mean, 0.5) AS prior_mean,
    coalesce(item.prior.sd, sqrt(1 / 12)) AS prior_sd
FROM listed
