-- A PROJECTION, not a measurement: where the one driver would stop more workers from helping.
-- It takes the driver's cost a session as fixed, and leaves out the network.
-- largest_measured: The most workers that were really run.
-- projected_sessions_a_second: One over the driver's cost, in the job with the most players and fewest workers.
-- projected_workers: How many workers, at the best rate that one reached, would supply that.

SELECT
    run_id, batch_size,
    max(workers) AS largest_measured,
    1000 / first(driver_ms_a_session ORDER BY players DESC, workers) AS projected_sessions_a_second,
    ceil(projected_sessions_a_second / max(sessions_a_second / workers))::BIGINT AS projected_workers
FROM scaling
GROUP BY run_id, batch_size
