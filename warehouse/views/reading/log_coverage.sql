-- How much of a game's logs each reader that has read them is up to date with.
-- sessions: The imported sessions.
-- unread: Those that it has not read, or that an import has added to since it did.

SELECT game, reader_id, count(*) AS sessions, count(*) FILTER (is_unread) AS unread
FROM _session_reads
GROUP BY game, reader_id
