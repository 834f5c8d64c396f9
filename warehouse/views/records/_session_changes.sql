-- When an import last added decisions to each imported session.
-- changed_at: When that import finished.

SELECT game, session_id, max(finished_at) AS changed_at
FROM (SELECT DISTINCT run_id, session_id FROM import_rows)
JOIN imports USING (run_id)
JOIN run_finishes USING (run_id)
GROUP BY game, session_id
