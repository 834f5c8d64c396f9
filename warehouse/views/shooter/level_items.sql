-- What is in each level: one row per wave or reward.
-- t_s: When it arrives.
-- x: Where, in pixels from the left.
-- kind: The kind of enemy or reward.
-- count: Enemies in the wave. NULL for a reward.

WITH listed AS (
    SELECT game, game_version, level, unnest(from_json(
        json_extract(spec, '$.' || part),
        '[{"t_s": "DOUBLE", "x": "DOUBLE", "kind": "VARCHAR", "count": "INTEGER"}]'
    )) AS item
    FROM levels
    CROSS JOIN (VALUES ('waves'), ('rewards')) AS parts (part)
)

SELECT game, game_version, level, item.t_s, item.x, item.kind, item.count FROM listed
