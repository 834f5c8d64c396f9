-- How often the alarm for unfamiliar play rings. On `idle` and `random` it should; elsewhere not.
-- n: Sessions.
-- rang: The share that rang it.
-- rang_lo: Lower end of its 95% Wilson interval.
-- rang_hi: Upper end.

SELECT
    run_id, reader_id, split,
    count(*) AS n,
    avg((surprise > 1)::INT) AS rang,
    wilson(rang, n, z95(), -1) AS rang_lo,
    wilson(rang, n, z95(), 1) AS rang_hi
FROM (SELECT DISTINCT run_id, reader_id, split, session_id, surprise FROM posteriors)
GROUP BY run_id, reader_id, split
