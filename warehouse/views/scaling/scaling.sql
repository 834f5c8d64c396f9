-- Throughput and cost at each point of a scaling sweep: one row per run, number of workers, number of players and
-- batch size.
-- sessions_a_second: The number of sessions that were committed a second.
-- efficiency: `sessions_a_second` divided by what that many workers would reach if they only ran the game.
-- memory_mb: The resident memory of the driver and the actors together. Shared libraries count once for each
--   process.
-- bytes_a_session: The disk space that a session takes.
-- driver_ms_a_session: The driver's time for each session, which no worker can take over.

SELECT
    run_id, workers, players, batch_size,
    players / seconds AS sessions_a_second,
    sessions_a_second / (workers * bare_rate) AS efficiency,
    (driver_bytes + worker_bytes) / 1e6 AS memory_mb,
    bytes / players AS bytes_a_session,
    1000 * driver_s / players AS driver_ms_a_session
FROM scaling_points
JOIN run_finishes USING (run_id)
