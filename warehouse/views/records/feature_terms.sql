-- How each feature is computed from measures: one row per game version, feature and measure that enters it.
-- about: The feature's description.
-- form: `total`, `ratio`, or `spread` for a standard deviation.
-- scale: The factor that the result is multiplied by.
-- role: The measure's part in the feature: `count` (numerator), `per` (denominator) or `squares` (for a spread).

WITH listed AS (
    SELECT game, game_version, unnest(from_json(
        json_extract(spec, '$.features'),
        '[{"name": "VARCHAR", "about": "VARCHAR", "form": "VARCHAR", "scale": "DOUBLE",
           "count": ["VARCHAR"], "per": ["VARCHAR"], "squares": ["VARCHAR"]}]'
    )) AS item
    FROM games
)

SELECT
    game,
    game_version,
    item.name AS feature,
    item.about,
    item.form,
    item.scale,
    role,
    unnest(
        CASE role WHEN 'count' THEN item.count WHEN 'per' THEN item.per ELSE item.squares END
    ) AS measure
FROM listed
CROSS JOIN (VALUES ('count'), ('per'), ('squares')) AS roles (role)
