-- `study_results`, with whether each change in reading is distinguished from zero.
-- arm: As in `study_results`.
-- people: As in `study_results`.
-- change: As in `study_results`.
-- change_lo: As in `study_results`.
-- change_hi: As in `study_results`.
-- flow_score: As in `study_results`.
-- flow_lo: As in `study_results`.
-- flow_hi: As in `study_results`.
-- verdict: `higher`, `lower` or `not distinguished`.

SELECT
    protocol, arm, people, change, change_lo, change_hi, flow_score, flow_lo, flow_hi,
    sign_verdict(change_lo, change_hi, 'higher', 'lower') AS verdict
FROM study_results
