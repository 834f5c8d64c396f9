-- Every reader's profile of each player, with the reader's rank and each reason not to rely on the row.
-- reader_rank: The reader's rank, where 1 is the best.
-- sessions: The number of sessions that gave an estimate.
-- verdict: As in `profiles`.
-- is_at_bound: Whether over a fifth of the people are estimated at one end of the prior, and this player's interval
--   reaches that end too.
-- caution: As in `current_profiles`.

WITH people AS (SELECT DISTINCT game, player_id, true AS is_logged FROM sessions WHERE source = 'imported'),

ranked AS (
    SELECT
        *,
        reader_id = 'skill' AS is_of_skill,
        avg((estimate < low_edge)::INT) FILTER (is_logged) OVER same AS share_at_low,
        avg((estimate > high_edge)::INT) FILTER (is_logged) OVER same AS share_at_high
    FROM profiles
    JOIN _reader_ranks USING (game, reader_id)
    LEFT JOIN people USING (game, player_id)
    LEFT JOIN _prior_edges USING (game, game_version, trait)
    WINDOW same AS (PARTITION BY game, reader_id, trait)
),

stale AS (
    SELECT DISTINCT game, player_id, reader_id, true AS is_stale
    FROM _session_reads
    JOIN sessions USING (game, session_id)
    WHERE is_unread OR is_refitted
),

redundant AS (
    SELECT game, reader_id, trait, true AS is_redundant
    FROM redundant_traits
    JOIN _shown_populations USING (run_id, reader_id)
),

fits AS (
    SELECT
        game, game_version, player_id, policy, flagged, statistic, near_even,
        avg(near_even::INT) OVER (PARTITION BY game, policy) AS share_near_even
    FROM player_fit
    JOIN run_starts USING (run_id, game)
)

SELECT
    game, player_id, reader_id, policy, reader_rank, trait, sessions, estimate, lo, hi, verdict, converged,
    coalesce(is_logged AND (
        (share_at_low > 0.2 AND coalesce(lo, estimate) < low_edge)
        OR (share_at_high > 0.2 AND coalesce(hi, estimate) > high_edge)
    ), false) AS is_at_bound,
    nullif(concat_ws(
        '; ',
        CASE WHEN estimate IS NULL THEN 'not read: nothing shows it, or the record is over the limit' END,
        CASE
            WHEN is_excluded THEN 'from an earlier reading, since --where left this person out of the last'
            WHEN is_stale THEN 'out of date: read the logs again'
        END,
        CASE WHEN NOT converged THEN 'the sampler did not converge, or the model rules out a choice' END,
        CASE
            WHEN is_redundant THEN 'cannot be told apart from another trait, so its prior decides much of it'
            WHEN verdict = 'weak' THEN 'only weakly recoverable from such records'
            WHEN verdict = 'unrecoverable' THEN 'not recoverable from such records'
        END,
        CASE WHEN is_at_bound THEN 'people pile up at an end of the prior, so the truth may lie beyond it' END,
        CASE WHEN is_logged THEN 'the model ' || lost_to || ' has clearly more evidence' END,
        CASE WHEN NOT is_of_skill AND is_constant THEN 'this player always took the same option' END,
        CASE WHEN flagged THEN 'the model misfits this player (' || statistic || ')' END,
        CASE WHEN near_even AND NOT flagged AND share_near_even < 0.5
            THEN 'unlike most players, this one is predicted no better than chance'
        END
    ), '') AS caution
FROM ranked
LEFT JOIN stale USING (game, player_id, reader_id)
LEFT JOIN (SELECT *, true AS is_excluded FROM _excluded_players) USING (game, player_id, is_of_skill)
LEFT JOIN redundant USING (game, reader_id, trait)
LEFT JOIN (SELECT *, true AS is_constant FROM _constant_choosers) USING (game, player_id)
LEFT JOIN fits USING (game, game_version, player_id, policy)
