-- How much a model that plays likes the option that is shown first. The order is random, so only its place can draw it.
-- players: Its sessions.
-- first_share: How often it took the first option.
-- by_chance: How often it would with no liking for a place.
-- excess_lo: Lower end of the difference's 95% interval, over sessions.
-- excess_hi: Upper end.

SELECT
    game, model,
    count(*) AS players,
    avg(first) AS first_share,
    avg(even) AS by_chance,
    student_bound(first - even, -1) AS excess_lo,
    student_bound(first - even, 1) AS excess_hi
FROM (SELECT game, player_id, avg((place = 1)::INT) AS first, avg(1 / len(shown)) AS even FROM model_choices GROUP BY ALL)
JOIN model_players USING (game, player_id)
GROUP BY game, model
