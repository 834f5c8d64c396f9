-- How often each player took each option when it was on offer: one row per game version, player and option. An
-- option that a player was never offered has no row, since that is not the same as a rate of zero.
-- offered: The number of decisions in which the option was on offer.
-- taken: The number of decisions in which it was chosen.
-- rate: `taken` / `offered`.
-- lo: The lower end of the 90% Wilson interval for `rate`, on the effective offers.
-- hi: The upper end of the 90% Wilson interval for `rate`, on the effective offers.
-- sessions: The number of sessions in which the option was on offer.
-- effective_offers: The effective sample size: `offered` divided by the design effect of sessions. The intraclass
--   correlation of choices within a session is estimated from the players who have several sessions.

WITH by_session AS (
    SELECT game, game_version, player_id, kind, option, sum(offered) AS n, sum(taken) AS k
    FROM choice_counts
    JOIN sessions USING (session_id)
    LEFT JOIN imported_sessions USING (session_id)
    -- A sitting in which the regime changed is stored as two sessions with one name.
    GROUP BY game, game_version, player_id, kind, option, if(source = 'imported', name, session_id)
),

by_player AS (
    SELECT
        game, game_version, player_id, kind, option,
        count(*) AS sessions,
        sum(n)::BIGINT AS offered,
        sum(k)::BIGINT AS taken,
        sum(n * n) / sum(n) AS usual_offers,
        sum(k * k / n) - pow(sum(k), 2) / sum(n) AS between_squares,
        sum(k - k * k / n) AS within_squares
    FROM by_session
    GROUP BY game, game_version, player_id, kind, option
),

within_sessions AS (
    SELECT
        game, game_version, kind, option,
        sum(between_squares) / sum(sessions - 1) AS across,
        sum(within_squares) / nullif(sum(offered - sessions), 0) AS within,
        sum(offered - usual_offers) / sum(sessions - 1) AS size,
        (across - within) / nullif(across + (size - 1) * within, 0) AS correlation
    FROM by_player
    WHERE sessions > 1
    GROUP BY game, game_version, kind, option
),

discounted AS (
    SELECT *, offered / (1 + (usual_offers - 1) * least(greatest(correlation, 0), 1)) AS effective_offers
    FROM by_player
    LEFT JOIN within_sessions USING (game, game_version, kind, option)
)

SELECT
    game, player_id, kind, option, offered, taken,
    taken / offered AS rate,
    wilson(rate, effective_offers, z90(), -1) AS lo,
    wilson(rate, effective_offers, z90(), 1) AS hi,
    game_version, sessions, effective_offers
FROM discounted
