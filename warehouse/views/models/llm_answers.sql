-- The answer that stands for each request: the first valid one.
-- answer: The validated answer, as JSON.

SELECT request_id, endpoint, model, first(answer ORDER BY sent_at, attempt_id) AS answer
FROM llm_attempts
WHERE status = 'ok'
GROUP BY request_id, endpoint, model
