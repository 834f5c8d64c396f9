-- The share of each arm's sessions that were in the band, over all tiers.
-- n: Sessions.
-- share: The share of them in the band.
-- share_lo: Lower end of Wilson's 95% interval.
-- share_hi: Upper end of that interval.

SELECT
    run_id, arm,
    count(in_band) AS n,
    avg(in_band::INT) AS share,
    wilson(share, n, z95(), -1) AS share_lo,
    wilson(share, n, z95(), 1) AS share_hi
FROM arm_sessions
WHERE arm IS NOT NULL
GROUP BY run_id, arm
