-- The posterior reader's evidence summed over each player's sessions, taking the player as unchanging.
-- sessions: The sessions in which the trait was observed.
-- unfamiliar: The sessions that rang the alarm.

WITH newest AS (
    SELECT *
    FROM posteriors
    JOIN (SELECT run_id, finished_at FROM current_runs) USING (run_id)
    QUALIFY row_number() OVER (
        PARTITION BY session_id, reader_id, trait ORDER BY finished_at DESC, run_id, split
    ) = 1
)

SELECT
    game, player_id, reader_id, trait,
    count(*) FILTER (p.alpha + p.beta > 2) AS sessions,
    count(*) FILTER (surprise > 1) AS unfamiliar,
    1 + sum(p.alpha - 1) AS alpha,
    1 + sum(p.beta - 1) AS beta
FROM newest AS p
JOIN sessions USING (session_id)
GROUP BY game, player_id, reader_id, trait
