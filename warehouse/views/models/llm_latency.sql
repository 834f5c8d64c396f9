-- How long live answers took, in every run, finished or not.
-- answered: Live attempts that gave a valid answer.
-- median_s: Their median latency.
-- p95_s: The 95th percentile.
-- max_s: The longest.

SELECT
    run_id, endpoint, model,
    count(*) AS answered,
    median(latency_s) AS median_s,
    quantile_cont(latency_s, 0.95) AS p95_s,
    max(latency_s) AS max_s
FROM llm_attempts
WHERE status = 'ok' AND via = 'live'
GROUP BY run_id, endpoint, model
