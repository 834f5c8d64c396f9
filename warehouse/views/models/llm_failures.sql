-- Failed attempts at requests: one row per run, model and cause. Unfinished runs are included.
-- cause: The `status` of the attempts.
-- attempts: The number of attempts that failed for this cause.
-- share: Their share of all the run's attempts with this model.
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
