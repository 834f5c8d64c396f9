-- Each trait's prior as a lookup table from the normal scale to the trait's own units: one row per game version,
-- trait and step.
-- score: The value on the normal scale, from -6 to 6 in steps of 0.025.
-- value: The value in the trait's own units.
-- next_value: The `value` of the next step.
-- stepped: Whether the trait is discrete, and so has no values between those of the table.
-- is_quantile: Whether the prior is uniform from 0 to 1, so that the trait equals its own quantile.

WITH described AS (
    SELECT game, game_version, unnest(from_json(
        json_extract(spec, '$.traits'),
        '[{"name": "VARCHAR", "prior": {"low": "DOUBLE", "high": "DOUBLE", "values": ["DOUBLE"], "stepped": "BOOLEAN"}}]'
    )) AS item
    FROM games
    WHERE game_version <> 'imported'
),

steps AS (
    SELECT
        game, game_version, item.name AS trait,
        (step - 240) / 40 AS score,
        coalesce(item.prior.low, 0) AS low,
        coalesce(item.prior.values[step + 1], low + (coalesce(item.prior.high, 1) - low) * normal_sf(-score)) AS value,
        coalesce(item.prior.stepped, false) AS stepped,
        low = 0 AND coalesce(item.prior.high, 1) = 1 AND item.prior.values[1] IS NULL AS is_quantile
    FROM described, range(481) AS numbers (step)
)

SELECT
    game, game_version, trait, score, value,
    lead(value, 1, value) OVER (PARTITION BY game, game_version, trait ORDER BY score) AS next_value,
    stepped, is_quantile
FROM steps
