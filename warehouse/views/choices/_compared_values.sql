-- The rows of `compared_players` on each scale that a measure has. A trait that has pseudo-values has three scales.
-- side: As in `compared_players`.
-- baseline: As in `compared_players`.
-- sessions: As in `compared_players`.
-- offered: As in `compared_players`.
-- value: As in `compared_players`.
-- evidence: As in `compared_players`.
-- knows_moods: As in `compared_players`.
-- scale: `as read`, or for pseudo-values `units` (the trait's own) or `normal`.
-- is_sized: Whether the size of a change is reported on this scale.
-- is_tested: Whether a change is tested on this scale. The normal scale gives the same verdict whatever the trait's
--   units.

WITH scaled AS (
    SELECT c.*, 'as read' AS scale, t.score IS NULL AS is_sized, t.score IS NULL AS is_tested
    FROM compared_sessions AS c
    LEFT JOIN compared_traits AS t USING (run_id, session_id, trait)
    UNION ALL
    SELECT c.* REPLACE (if(scale = 'units', t.value, t.score) AS value), scale, scale = 'units', scale = 'normal'
    FROM compared_sessions AS c
    JOIN compared_traits AS t USING (run_id, session_id, trait)
    CROSS JOIN (VALUES ('units'), ('normal')) AS scales (scale)
),

by_player AS (
    SELECT
        run_id, kind, option, trait, scale, is_sized, is_tested, side, player_id,
        count(*) AS sessions,
        sum(c.offered)::BIGINT AS offers,
        sum(weight * c.value) / sum(weight) AS mean,
        sum(weight * weight) / sum(weight) AS usual_offers,
        sum(weight * c.value * c.value) - sum(weight) * mean * mean AS between_squares,
        sum(weight * c.value * (1 - c.value)) AS within_squares
    FROM (SELECT *, if(trait IS NULL, offered, 1) AS weight FROM scaled) AS c
    JOIN sessions USING (session_id)
    GROUP BY run_id, kind, option, trait, scale, is_sized, is_tested, side, player_id
),

varying AS (
    SELECT
        *,
        sum(sessions - 1) OVER measure AS spare,
        sum(between_squares) OVER measure / nullif(spare, 0) AS across,
        sum(within_squares) FILTER (sessions > 1) OVER measure
            / nullif(sum(offers - sessions) FILTER (sessions > 1) OVER measure, 0) AS within,
        sum(offers - usual_offers) OVER measure / nullif(spare, 0) AS size,
        greatest((across - within) / nullif(across + (size - 1) * within, 0), 0) AS correlation
    FROM by_player
    WINDOW measure AS (PARTITION BY run_id, kind, option, trait, scale)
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
    spare >= 20 AS knows_moods,
    scale, is_sized, is_tested
FROM varying
JOIN run_starts USING (run_id)
