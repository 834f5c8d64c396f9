-- How long a model took to answer live requests: one row per run and model. Unfinished runs are included.
-- answered: The number of live attempts that gave a valid answer.
-- median_s: Their median latency, in seconds.
-- p95_s: The 95th percentile of their latency.
-- max_s: Their longest latency.

SELECT
    run_id, endpoint, model,
    count(*) AS answered,
    median(latency_s) AS median_s,
    quantile_cont(latency_s, 0.95) AS p95_s,
    max(latency_s) AS max_s
FROM llm_attempts
WHERE status = 'ok' AND via = 'live'
GROUP BY run_id, endpoint, model
