-- How well the response surface predicts hits a minute. The `held-out` levels were not fitted on.
-- n: Sessions.
-- mae: Mean absolute error for a single session.
-- bias: Mean of predicted less observed.
-- r_squared: The share of variance explained.

SELECT
    run_id, split,
    count(*) AS n,
    avg(abs(predicted - hits_a_minute)) AS mae,
    avg(predicted - hits_a_minute) AS bias,
    finite(1 - avg(pow(predicted - hits_a_minute, 2)) / var_pop(hits_a_minute)) AS r_squared
FROM surface_predictions
JOIN run_sessions USING (run_id, session_id)
JOIN session_flow USING (session_id)
GROUP BY run_id, split
