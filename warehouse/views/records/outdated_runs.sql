-- The finished runs that read a game's logs, and that an import has since added to.
-- experiment: What the run does.
-- decisions_since: Decisions imported after it began.

SELECT r.run_id, game, experiment, sum(decisions)::BIGINT AS decisions_since
FROM runs AS r
JOIN (SELECT game, decisions, finished_at AS imported_at FROM imports JOIN run_finishes USING (run_id)) USING (game)
WHERE status = 'finished' AND imported_at > started_at
    AND experiment IN ('tendencies', 'log-reading', 'model-check', 'audit-logs')
GROUP BY r.run_id, game, experiment
