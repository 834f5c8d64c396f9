-- The players who have imported decisions, attempts or outcomes of sessions.

SELECT game, player_id FROM sessions WHERE source = 'imported'
UNION
SELECT game, player_id FROM imported_outcomes
