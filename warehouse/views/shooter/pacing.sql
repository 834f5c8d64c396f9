-- What each paced session's fire did, from the pace that is recorded every four seconds.
-- pace: Its mean. At 1, enemies fire as the level's own setting says.
-- at_lowest: The share of the session spent at the lower bound.
-- at_highest: The share spent at the upper one.

SELECT
    session_id,
    avg(value) / 100 AS pace,
    avg((value <= round(100 * lowest))::INT) AS at_lowest,
    avg((value >= round(100 * highest))::INT) AS at_highest
FROM (SELECT session_id, value FROM events WHERE kind = 'pace' AND game = 'shooter')
JOIN sessions USING (session_id)
JOIN (
    SELECT
        game, game_version, level,
        json_extract(spec, '$.pacing.lowest')::DOUBLE AS lowest,
        json_extract(spec, '$.pacing.highest')::DOUBLE AS highest
    FROM levels
) USING (game, game_version, level)
GROUP BY session_id
