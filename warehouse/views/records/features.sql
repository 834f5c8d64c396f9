-- The value of each feature in each session, as `feature_terms` defines it.
-- value: The feature's value. It is NULL where the denominator is zero, since never being offered something is not
--   the same as never taking it.

SELECT session_id, feature, feature_value(form, scale, role, value) AS value
FROM measures
JOIN feature_terms USING (game, game_version, measure)
GROUP BY session_id, feature
