-- One row per session and feature, as `feature_terms` defines it.
-- value: NULL where the denominator is zero: never offered is not the same as never taken.

SELECT session_id, feature, feature_value(form, scale, role, value) AS value
FROM measures
JOIN feature_terms USING (game, game_version, measure)
GROUP BY session_id, feature
