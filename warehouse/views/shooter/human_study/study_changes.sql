-- Each participant's change from the baseline: one row per participant and arm. It covers those who finished all
-- three levels with the same time limit.
-- arm: What the level was made from: `behaviour` or `self-report`.
-- first_arm: The arm whose level the participant played first.
-- change: The participant's mean reading on this level, minus that on the baseline level.
-- flow_score: The flow score on this level. An easier level can also raise a reading, so read the two together.

SELECT
    protocol, player_id, s.stage AS arm, first_arm,
    s.mean_reading - max(s.mean_reading) FILTER (s.stage = 'baseline') OVER person AS change,
    flow_score
FROM study_sessions AS s
WINDOW person AS (PARTITION BY player_id)
QUALIFY count(*) OVER person = 3 AND min(cap_s) OVER person IS NOT DISTINCT FROM max(cap_s) OVER person
    AND s.stage <> 'baseline'
