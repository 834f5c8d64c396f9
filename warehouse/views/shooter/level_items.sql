-- The contents of each level of the shooter: one row per wave of enemies or reward.
-- t_s: When it arrives, in seconds from the start of the level.
-- x: Where it arrives, in pixels from the left edge.
-- kind: The kind of enemy or reward.
-- count: The number of enemies in the wave. It is NULL for a reward.

WITH listed AS (
    SELECT game, game_version, level, unnest(from_json(
        json_extract(spec, '$.' || part),
        '[{"t_s": "DOUBLE", "x": "DOUBLE", "kind": "VARCHAR", "count": "INTEGER"}]'
    )) AS item
    FROM levels
    CROSS JOIN (VALUES ('waves'), ('rewards')) AS parts (part)
)

SELECT game, game_version, level, item.t_s, item.x, item.kind, item.count FROM listed
