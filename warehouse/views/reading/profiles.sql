-- What each reader makes of each player, from its latest reading of each of their sessions.
-- sessions: The sessions read.
-- estimate: The mean of their estimates.
-- lo: Lower end of the 90% interval, where there is one session and the reader gives one.
-- hi: Upper end of that interval.

WITH newest AS (
    SELECT *
    FROM readings
    JOIN run_finishes USING (run_id)
    QUALIFY row_number() OVER (
        PARTITION BY session_id, reader_id, trait ORDER BY finished_at DESC, run_id, split
    ) = 1
)

SELECT
    game, player_id, reader_id, trait,
    count(estimate) AS sessions,
    avg(estimate) AS estimate,
    CASE WHEN count(*) = 1 THEN min(lo) END AS lo,
    CASE WHEN count(*) = 1 THEN max(hi) END AS hi
FROM newest
JOIN sessions USING (session_id)
GROUP BY game, player_id, reader_id, trait
