-- How each arm did in each tier. Intervals are 95%: Wilson's for shares, and normal for the mean.
-- reader_id: The reader behind the `inferred` arm.
-- n: Players.
-- difficulty: The mean difficulty that their levels were ordered at.
-- hits_a_minute: Their mean rate, in the shooter.
-- survived: The share who survived.
-- survived_lo: Lower end of its interval.
-- survived_hi: Upper end.
-- in_band: The share who survived inside the flow band.
-- in_band_lo: Lower end of its interval.
-- in_band_hi: Upper end.
-- flow_score: The mean flow score. Lower is better.
-- flow_score_lo: Lower end of its interval.
-- flow_score_hi: Upper end.
-- value: The mean of the challenge's measure.

SELECT
    run_id, reader_id, arm, tier,
    count(*) AS n,
    avg(s.difficulty) AS difficulty,
    avg(s.hits_a_minute) AS hits_a_minute,
    avg(s.survived::INT) AS survived,
    wilson(avg(s.survived::INT), n, z95(), -1) AS survived_lo,
    wilson(avg(s.survived::INT), n, z95(), 1) AS survived_hi,
    avg(s.in_band::INT) AS in_band,
    wilson(avg(s.in_band::INT), n, z95(), -1) AS in_band_lo,
    wilson(avg(s.in_band::INT), n, z95(), 1) AS in_band_hi,
    avg(s.flow_score) AS flow_score,
    mean_bound(s.flow_score, -1) AS flow_score_lo,
    mean_bound(s.flow_score, 1) AS flow_score_hi,
    avg(s.value) AS value
FROM arm_sessions AS s
WHERE reader_id IS NOT NULL
GROUP BY run_id, reader_id, arm, tier
