-- The tokens and money that each run spent on each model. Unfinished runs are included, since they were paid for.
-- attempts: The number of requests that were sent, including retries.
-- answered: The number of attempts that gave a valid answer.
-- input_tokens: The total input tokens that the server reported.
-- cached_tokens: The number of those input tokens that the server took from its cache.
-- output_tokens: The total output tokens that the server reported.
-- cost: The cost that the server reported, or else the cost at the prices given to the run. It is NULL if there is
--   neither.
-- cost_complete: Whether every attempt that may have been billed has a known cost.

SELECT
    run_id, endpoint, model,
    count(*) AS attempts,
    count(*) FILTER (status = 'ok') AS answered,
    sum(input_tokens)::BIGINT AS input_tokens,
    sum(cached_tokens)::BIGINT AS cached_tokens,
    sum(output_tokens)::BIGINT AS output_tokens,
    sum(cost) AS cost,
    NOT bool_or(billable AND cost IS NULL) AS cost_complete
FROM llm_attempts
GROUP BY run_id, endpoint, model
