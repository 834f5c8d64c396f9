-- Failed attempts by cause, in every run, finished or not.
-- cause: The attempt's status.
-- attempts: How many failed so.
-- share: Their share of all the run's attempts at this model.
-- example: The start of one such reply.

SELECT
    run_id, endpoint, model,
    status AS cause,
    count(*) AS attempts,
    count(*) / sum(count(*)) OVER (PARTITION BY run_id, endpoint, model) AS share,
    min(left(reply, 200)) AS example
FROM llm_attempts
GROUP BY run_id, endpoint, model, status
QUALIFY status <> 'ok'
