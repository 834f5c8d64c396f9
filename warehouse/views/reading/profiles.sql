-- Every reader's estimate of each player's traits, from its latest reading of each of their sessions. There is one
-- row per game, player, reader and trait, and `current_profiles` has the best reader's rows. `likelihood` and
-- `posterior` combine a player's sessions into one posterior, and other readers' estimates are averaged. For
-- someone who played live, `posterior` and `posterior-live` give what that player's page shows.
-- sessions: The number of sessions that gave an estimate.
-- estimate: The estimate, in the trait's own units. It is NULL if the trait was never observed.
-- verdict: The verdict of this reader's latest `recoverability` on records like these. It is NULL if there is none.

WITH averaged AS (
    SELECT
        game, player_id, reader_id, trait,
        max(game_version) AS game_version,
        bool_or(split = 'imported') AS logged,
        count(estimate) AS n,
        avg(estimate) AS mean,
        CASE WHEN count(*) = 1 THEN min(lo) END AS only_lo,
        CASE WHEN count(*) = 1 THEN max(hi) END AS only_hi
    FROM current_readings
    GROUP BY game, player_id, reader_id, trait
),

whole AS (
    SELECT game, player_id, reader_id, trait, sessions, estimate, lo, hi, converged
    FROM player_readings
    JOIN current_runs USING (run_id, game)
    QUALIFY row_number() OVER (PARTITION BY game, player_id, reader_id, trait ORDER BY finished_at DESC, run_id) = 1
    UNION ALL
    SELECT game, player_id, reader_id, trait, sessions, estimate, lo, hi, NULL
    FROM shown_profiles CROSS JOIN (VALUES ('posterior'), ('posterior-live')) AS readers (reader_id)
),

verdicts AS (
    SELECT game, game_version, reader_id, trait, split = 'imported' AS logged, verdict FROM recoverability WHERE latest
)

SELECT
    game, player_id, reader_id, trait,
    coalesce(w.sessions, b.sessions, n) AS sessions,
    coalesce(w.estimate, s.estimate, mean) AS estimate,
    coalesce(w.lo, s.lo, only_lo) AS lo,
    coalesce(w.hi, s.hi, only_hi) AS hi,
    converged, verdict
FROM averaged
FULL JOIN player_beliefs AS b USING (game, player_id, reader_id, trait)
LEFT JOIN _summed_beliefs AS s USING (game, player_id, reader_id, trait)
FULL JOIN whole AS w USING (game, player_id, reader_id, trait)
LEFT JOIN verdicts USING (game, game_version, reader_id, trait, logged)
