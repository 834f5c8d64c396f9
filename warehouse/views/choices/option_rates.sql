-- How often each option was taken, over all players: one row per game version, kind and option. If a game's logs
-- include people, sessions that a language model played are left out.
-- players: The number of players who were offered the option.
-- offered: The number of decisions in which it was on offer.
-- taken: The number of decisions in which it was chosen.
-- rate: `taken` / `offered`.
-- only_when_taken: Whether it was taken at every one of 10 or more offers. If so, its refusals are probably not
--   logged.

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
