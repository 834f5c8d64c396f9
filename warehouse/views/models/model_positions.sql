-- The position bias of a language model that plays: how often it takes the option that is shown first. There is one
-- row per game and model. Options are shown in random order, so any excess is due to position alone.
-- players: The number of sessions that the model played.
-- first_share: The share of decisions in which it took the first option.
-- by_chance: The share to expect with no position bias.
-- excess_lo: The lower end of the 95% interval for `first_share` - `by_chance`, over sessions.
-- excess_hi: The upper end of the 95% interval for `first_share` - `by_chance`, over sessions.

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
