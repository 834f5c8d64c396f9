-- How much of a game's logs each reader is up to date with: one row per game and reader that has read them.
-- sessions: The number of imported sessions.
-- unread: The number of sessions that the reader has not read, or that an import has added to since it read them.

SELECT game, reader_id, count(*) AS sessions, count(*) FILTER (is_unread) AS unread
FROM _session_reads
GROUP BY game, reader_id
