-- How often the `posterior` reader flags a session as out of distribution, which means unlike those that it was
-- trained on. There is one row per run, reader and split. The splits `idle` and `random` should be flagged, and the
-- others should not.
-- n: The number of sessions.
-- rang: The share of sessions that were flagged.
-- rang_lo: The lower end of the 95% Wilson interval for `rang`.
-- rang_hi: The upper end of the 95% Wilson interval for `rang`.

SELECT
    run_id, reader_id, split,
    count(*) AS n,
    avg((surprise > 1)::INT) AS rang,
    wilson(rang, n, z95(), -1) AS rang_lo,
    wilson(rang, n, z95(), 1) AS rang_hi
FROM (SELECT DISTINCT run_id, reader_id, split, session_id, surprise FROM posteriors)
GROUP BY run_id, reader_id, split
