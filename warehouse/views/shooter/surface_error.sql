-- How well the response surface predicts hits a minute: one row per run and split. The levels of the `held-out`
-- split were not used to fit it.
-- n: The number of sessions.
-- mae: The mean absolute error for a single session.
-- bias: The mean of the predicted rate minus the observed rate.
-- r_squared: The share of the variance in the rate that the surface explains.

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
