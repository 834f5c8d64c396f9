-- The observations that admission tests: one row per swept session and signature that is defined in that session.
-- setting: The value of the swept trait, which is one of the sweep's levels.
-- direction: 1 if this signature should rise with its trait, and -1 if it should fall.
-- value: The signature's value in the session.

WITH swept AS MATERIALIZED (
    SELECT run_id, run_sessions.session_id, arm AS swept_trait, truth.value AS setting
    FROM run_sessions
    JOIN truth ON truth.session_id = run_sessions.session_id AND truth.trait = arm
    WHERE split = 'sweep'
),

signature_terms AS (
    SELECT run_id, trait AS signature_of, direction, measure, form, scale, role
    FROM run_traits
    JOIN feature_terms USING (game, game_version)
    WHERE feature = signature
),

measured AS (
    SELECT
        run_id, swept_trait, setting, session_id, signature_of, direction,
        feature_value(form, scale, role, value) AS value
    FROM swept
    JOIN (FROM measures SEMI JOIN swept USING (session_id)) USING (session_id)
    JOIN signature_terms USING (run_id, measure)
    GROUP BY run_id, swept_trait, setting, session_id, signature_of, direction
)

SELECT * FROM measured WHERE value IS NOT NULL
