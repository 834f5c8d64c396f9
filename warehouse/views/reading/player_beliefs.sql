-- The `posterior` reader's Beta posterior for each player, combined over their sessions on the assumption that
-- their traits do not change. There is one row per game, player, reader and trait. The summed evidence is
-- discounted for the error that a player's sessions have in common, which more play does not remove.
-- sessions: The number of sessions in which the trait was observed.
-- unfamiliar: The number of sessions that were flagged as out of distribution.
-- persistent: The share of a session's error variance that the player's other sessions have in common.

WITH newest AS (
    SELECT *, alpha + beta - 2 AS evidence
    FROM posteriors
    JOIN (SELECT run_id, finished_at FROM current_runs) USING (run_id)
    LEFT JOIN persistent_errors USING (run_id, session_id, reader_id, split, trait)
    QUALIFY row_number() OVER (
        PARTITION BY session_id, reader_id, trait ORDER BY finished_at DESC, run_id, split
    ) = 1
),

summed AS (
    SELECT
        game, player_id, reader_id, trait,
        count(*) FILTER (evidence > 0) AS sessions,
        count(*) FILTER (surprise > 1) AS unfamiliar,
        sum(alpha - 1) AS for_high,
        sum(beta - 1) AS for_low,
        avg(share) AS persistent,
        pow(sum(sqrt(abs(evidence))), 2) / nullif(sum(evidence), 0) AS equal_sessions,
        1 + (coalesce(equal_sessions, 1) - 1) * persistent AS discount
    FROM newest
    JOIN sessions USING (session_id)
    WHERE source = 'imported' OR outcome IS DISTINCT FROM 'ABANDONED'
    GROUP BY game, player_id, reader_id, trait
)

SELECT
    s.game, s.player_id, reader_id, s.trait, s.sessions, unfamiliar,
    coalesce(shown.alpha, 1 + for_high / discount) AS alpha,
    coalesce(shown.beta, 1 + for_low / discount) AS beta,
    persistent
FROM summed AS s
LEFT JOIN shown_profiles AS shown
    ON (shown.game, shown.player_id, shown.trait) = (s.game, s.player_id, s.trait)
    AND reader_id IN ('posterior', 'posterior-live')
