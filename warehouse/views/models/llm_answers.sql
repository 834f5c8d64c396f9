-- One row per request that has been answered, with its first valid answer.
-- answer: The validated answer, as JSON.

SELECT request_id, endpoint, model, first(answer ORDER BY sent_at, attempt_id) AS answer
FROM llm_attempts
WHERE status = 'ok'
GROUP BY request_id, endpoint, model
