-- What each reader makes of each player, from its latest reading of each of their sessions.
-- The posterior reader's sessions combine into one narrower distribution. Others are averaged.
-- sessions: The sessions that gave an estimate.
-- estimate: From 0 to 1. NULL if the trait was never observed.

WITH newest AS (
    SELECT *
    FROM readings
    JOIN run_finishes USING (run_id)
    QUALIFY row_number() OVER (
        PARTITION BY session_id, reader_id, trait ORDER BY finished_at DESC, run_id, split
    ) = 1
),

averaged AS (
    SELECT
        game, player_id, reader_id, trait,
        count(estimate) AS n,
        avg(estimate) AS mean,
        CASE WHEN count(*) = 1 THEN min(lo) END AS only_lo,
        CASE WHEN count(*) = 1 THEN max(hi) END AS only_hi
    FROM newest
    JOIN sessions USING (session_id)
    GROUP BY game, player_id, reader_id, trait
)

SELECT
    game, player_id, reader_id, trait,
    coalesce(b.sessions, n) AS sessions,
    CASE WHEN b.sessions > 0 THEN alpha / (alpha + beta) ELSE mean END AS estimate,
    CASE WHEN b.sessions > 1 THEN beta_quantile(alpha, beta, -1.6448536269514722) ELSE only_lo END AS lo,
    CASE WHEN b.sessions > 1 THEN beta_quantile(alpha, beta, 1.6448536269514722) ELSE only_hi END AS hi
FROM averaged
FULL JOIN player_beliefs AS b USING (game, player_id, reader_id, trait)
