-- One row per participant who finished all three levels at one length, and arm.
-- arm: `behaviour` or `self-report`: what the level was made from.
-- first_arm: Which of them came first.
-- change: Their mean reading on it, less that on the baseline.
-- flow_score: On it. An easier level can raise a reading too, so read the two together.

SELECT
    protocol, player_id, s.stage AS arm, first_arm,
    s.mean_reading - max(s.mean_reading) FILTER (s.stage = 'baseline') OVER person AS change,
    flow_score
FROM study_sessions AS s
WINDOW person AS (PARTITION BY player_id)
QUALIFY count(*) OVER person = 3 AND min(cap_s) OVER person IS NOT DISTINCT FROM max(cap_s) OVER person
    AND s.stage <> 'baseline'
