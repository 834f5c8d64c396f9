-- The step behind `comparisons` and `player_changes`: one row per run, measure, side and player.
-- side: The group, regime or period.
-- baseline: The side that the others are set beside.
-- sessions: The player's sessions on this side.
-- offered: Their offers of the option there, or for a trait their decisions.
-- value: Their rate, or the mean of their sessions' readings.
-- evidence: The independent offers that theirs are worth, given their moods. For a trait, 1 / the value's variance.
-- knows_moods: Whether enough players have two sessions on one side. If not, `evidence` is offers or sessions.

WITH by_player AS (
    SELECT
        run_id, kind, option, trait, side, player_id,
        count(*) AS sessions,
        sum(c.offered)::BIGINT AS offers,
        sum(weight * c.value) / sum(weight) AS mean,
        sum(weight * weight) / sum(weight) AS usual_offers,
        sum(weight * c.value * c.value) - sum(weight) * mean * mean AS between_squares,
        sum(weight * c.value * (1 - c.value)) AS within_squares
    FROM (SELECT *, if(trait IS NULL, offered, 1) AS weight FROM compared_sessions) AS c
    JOIN sessions USING (session_id)
    GROUP BY run_id, kind, option, trait, side, player_id
),

moody AS (
    SELECT
        *,
        sum(sessions - 1) OVER measure AS spare,
        sum(between_squares) OVER measure / nullif(spare, 0) AS across,
        sum(within_squares) FILTER (sessions > 1) OVER measure
            / nullif(sum(offers - sessions) FILTER (sessions > 1) OVER measure, 0) AS within,
        sum(offers - usual_offers) OVER measure / nullif(spare, 0) AS size,
        greatest((across - within) / nullif(across + (size - 1) * within, 0), 0) AS correlation
    FROM by_player
    WINDOW measure AS (PARTITION BY run_id, kind, option, trait)
)

SELECT
    run_id, game, kind, option, trait, side,
    json_extract_string(settings, '$.sides[0]') AS baseline,
    player_id, sessions, offers AS offered, mean AS value,
    CASE
        WHEN spare < 20 THEN if(trait IS NULL, offers, sessions)
        WHEN trait IS NULL THEN offers / (1 + (usual_offers - 1) * least(correlation, 1))
        ELSE sessions / nullif(across, 0)
    END AS evidence,
    spare >= 20 AS knows_moods
FROM moody
JOIN run_starts USING (run_id)
