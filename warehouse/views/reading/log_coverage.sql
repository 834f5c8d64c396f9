-- How much of a game's logs each reader is up to date with: one row per game and reader that has read them.
-- sessions: The number of imported sessions, less those of people whom `--where` left out.
-- unread: The number of sessions that the reader has not read, or that an import has added to since it read them.

SELECT game, reader_id, count(*) AS sessions, count(*) FILTER (is_unread) AS unread
FROM (SELECT *, reader_id = 'skill' AS is_of_skill FROM _session_reads JOIN sessions USING (game, session_id))
ANTI JOIN _excluded_players USING (game, player_id, is_of_skill)
GROUP BY game, reader_id
