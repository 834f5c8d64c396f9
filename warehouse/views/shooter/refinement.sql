-- How near refinement gets to its target, on seeds that it never used.
-- target: The D that was asked for, or NULL for all targets together.
-- n: Levels.
-- draft_error: Mean absolute error in D without refinement.
-- error: The same after it.
-- median_rounds: Rounds of probe plays.
-- reached: The share of levels whose target was within reach.

WITH made AS (SELECT DISTINCT level, rounds, reached FROM generated_levels WHERE rounds IS NOT NULL)

SELECT
    run_id, target,
    count(*) AS n,
    avg(abs(draft_difficulty - target)) AS draft_error,
    avg(abs(difficulty - target)) AS error,
    median(rounds) AS median_rounds,
    avg(made.reached::INT) AS reached
FROM refinement_checks
JOIN made USING (level)
GROUP BY run_id, ROLLUP (target)
