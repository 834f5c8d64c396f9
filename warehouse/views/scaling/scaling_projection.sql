-- A projection, and not a measurement, of the point at which the single driver would stop more workers from
-- helping. It takes the driver's time for each session to be fixed, and ignores the network. There is one row per
-- run and batch size.
-- largest_measured: The largest number of workers that was really run.
-- projected_sessions_a_second: The most sessions a second that the driver could commit, from the job with the most
--   players and the fewest workers.
-- projected_workers: The number of workers that would supply that rate, if each reached the best rate that was
--   measured.

SELECT
    run_id, batch_size,
    max(workers) AS largest_measured,
    1000 / first(driver_ms_a_session ORDER BY players DESC, workers) AS projected_sessions_a_second,
    ceil(projected_sessions_a_second / max(sessions_a_second / workers))::BIGINT AS projected_workers
FROM scaling
GROUP BY run_id, batch_size
