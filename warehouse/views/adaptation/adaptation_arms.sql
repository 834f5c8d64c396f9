-- One row per adaptation run, arm and tier, with how well the levels suited those players. The flow band is the
-- range of challenge that adaptation aims for.
-- reader_id: The reader whose profiles the `inferred` arm used.
-- n: The number of players.
-- difficulty: The mean difficulty that was requested for their levels.
-- hits_a_minute: The mean number of hits that they took a minute. It is NULL outside the shooter.
-- survived: The share of players who survived.
-- survived_lo: The lower end of the 95% Wilson interval for `survived`.
-- survived_hi: The upper end of the 95% Wilson interval for `survived`.
-- in_band: The share of players who survived with a result inside the flow band.
-- in_band_lo: The lower end of the 95% Wilson interval for `in_band`.
-- in_band_hi: The upper end of the 95% Wilson interval for `in_band`.
-- flow_score: The mean flow score, as `outcomes` defines it. Lower is better.
-- flow_score_lo: The lower end of the normal 95% interval for `flow_score`.
-- flow_score_hi: The upper end of the normal 95% interval for `flow_score`.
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
