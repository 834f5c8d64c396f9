-- When an import last added rows to each imported session.
-- changed_at: When that import finished.
-- is_of_attempts: Whether the session holds attempts, and not decisions.

SELECT
    game, session_id,
    max(finished_at) AS changed_at,
    bool_or(json_extract_string(settings, '$.shape') IS NOT DISTINCT FROM 'attempts') AS is_of_attempts
FROM (SELECT DISTINCT run_id, session_id FROM import_rows)
JOIN imports USING (run_id)
JOIN run_starts USING (run_id, game)
JOIN run_finishes USING (run_id)
GROUP BY game, session_id
