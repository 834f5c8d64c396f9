-- The imported sessions that hold decisions, and not attempts.

SELECT game, session_id
FROM sessions
ANTI JOIN attempts USING (session_id)
WHERE source = 'imported'
