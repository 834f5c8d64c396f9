-- Each option over all players, less a language model's where the logs have people.
-- players: Those who were offered it.
-- offered: Decisions in which it was on offer.
-- taken: Those in which it was chosen.
-- rate: taken / offered.
-- only_when_taken: Taken at every one of 10 or more offers. Its refusals are probably not logged.

SELECT
    game, game_version, kind, option,
    count(DISTINCT player_id) AS players,
    sum(c.offered)::BIGINT AS offered,
    sum(c.taken)::BIGINT AS taken,
    sum(c.taken) / sum(c.offered) AS rate,
    sum(c.taken) = sum(c.offered) AND sum(c.offered) >= 10 AS only_when_taken
FROM choice_counts AS c
JOIN sessions USING (session_id)
WHERE source <> 'imported' OR (game, player_id) IN (SELECT (game, player_id) FROM log_population)
GROUP BY game, game_version, kind, option
