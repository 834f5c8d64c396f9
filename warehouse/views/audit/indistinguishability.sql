-- The gridworld policies that cannot be told apart by their failure rates: one row per run, regime and hypothesis.
-- members: This hypothesis, and the others whose failure rate is shown to be within `epsilon` of its own.
-- epsilon: The equivalence margin.

WITH both_ways AS (
    SELECT
        run_id, regime, epsilon,
        unnest([hypothesis, other, hypothesis, other]) AS one,
        unnest([hypothesis, other] || CASE verdict WHEN 'not distinguished' THEN [other, hypothesis] ELSE [] END) AS member
    FROM gridworld_tests
)

SELECT run_id, regime, one AS hypothesis, list_sort(list_distinct(list(member))) AS members, epsilon
FROM both_ways
GROUP BY run_id, regime, one, epsilon
