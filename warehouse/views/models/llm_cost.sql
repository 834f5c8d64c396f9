-- What each run used of each model. Unfinished runs are included, since they were paid for.
-- attempts: Requests sent, retries included.
-- answered: Attempts that gave a valid answer.
-- input_tokens: The sum of what the server reported.
-- cached_tokens: The part of them that it took from its cache.
-- output_tokens: The sum of what the server reported.
-- cost: As the server reported it, or else at the prices given to the run. NULL if there is neither.
-- cost_complete: False if some attempt that may have been billed has no usage or no price.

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
