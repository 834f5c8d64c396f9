-- The traits that are another's value in a later condition.
-- baseline: The trait that holds its value in the first condition.
-- condition_column: The column of state that holds the condition.

SELECT game, game_version, item.name AS trait, item.condition.baseline AS baseline, item.condition.column AS condition_column
FROM (
    SELECT game, game_version, unnest(from_json(
        json_extract(spec, '$.traits'),
        '[{"name": "VARCHAR", "condition": {"baseline": "VARCHAR", "column": "VARCHAR"}}]'
    )) AS item
    FROM games
)
WHERE item.name <> item.condition.baseline
