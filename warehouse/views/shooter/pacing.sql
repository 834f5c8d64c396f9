-- One row per session on a paced level, which adjusts the enemies' rate of fire during play. The pace is recorded
-- every four seconds.
-- pace: The mean pace. At 1, enemies fire at the level's own rate.
-- at_lowest: The share of the session in which the pace was at its lower bound.
-- at_highest: The share of the session in which the pace was at its upper bound.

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
