-- The study's paired results, with Student's 95% intervals.
-- arm: `behaviour`, `self-report`, or `difference`: the first less the second, within each person.
-- people: Participants who finished all three levels.
-- rose: How many have a change above zero.
-- change: The mean change in reading from the baseline.
-- change_lo: Lower end of its interval.
-- change_hi: Upper end.
-- flow_score: The mean flow score. Lower is better.
-- flow_lo: Lower end of its interval.
-- flow_hi: Upper end.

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
