-- Throughput and cost at each point of a sweep.
-- sessions_a_second: Landed.
-- efficiency: That, over workers × the rate of the game alone.
-- memory_mb: Resident in the driver and the actors. Shared libraries count once for each.
-- bytes_a_session: On disk.
-- driver_ms_a_session: The work that no worker can take over.

SELECT
    run_id, workers, players, batch_size,
    players / seconds AS sessions_a_second,
    sessions_a_second / (workers * bare_rate) AS efficiency,
    (driver_bytes + worker_bytes) / 1e6 AS memory_mb,
    bytes / players AS bytes_a_session,
    1000 * driver_s / players AS driver_ms_a_session
FROM scaling_points
JOIN run_finishes USING (run_id)
