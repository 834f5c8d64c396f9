-- The paired results of the human study: one row per protocol and arm.
-- arm: `behaviour`, `self-report`, or `difference` for the first minus the second within each person.
-- people: The number of participants who finished all three levels.
-- rose: The number of participants whose change is above zero.
-- change: The mean change in reading from the baseline.
-- change_lo: The lower end of Student's 95% interval for `change`.
-- change_hi: The upper end of Student's 95% interval for `change`.
-- flow_score: The mean flow score. Lower is better.
-- flow_lo: The lower end of Student's 95% interval for `flow_score`.
-- flow_hi: The upper end of Student's 95% interval for `flow_score`.

WITH with_differences AS (
    SELECT protocol, arm, change, flow_score FROM study_changes
    UNION ALL
    SELECT
        protocol, 'difference',
        sum(CASE arm WHEN 'behaviour' THEN change ELSE -change END),
        sum(CASE arm WHEN 'behaviour' THEN flow_score ELSE -flow_score END)
    FROM study_changes
    GROUP BY protocol, player_id
)

SELECT
    protocol, arm,
    count(*) AS people,
    count(*) FILTER (d.change > 0) AS rose,
    avg(d.change) AS change,
    student_bound(d.change, -1) AS change_lo,
    student_bound(d.change, 1) AS change_hi,
    avg(d.flow_score) AS flow_score,
    student_bound(d.flow_score, -1) AS flow_lo,
    student_bound(d.flow_score, 1) AS flow_hi
FROM with_differences AS d
GROUP BY protocol, arm
