-- How close refinement brings a generated level to its target difficulty, measured on seeds that refinement never
-- used. There is one row per run and target.
-- target: The difficulty that was requested, or NULL for all targets together.
-- n: The number of levels.
-- draft_error: The mean absolute error in difficulty before refinement.
-- error: The mean absolute error in difficulty after refinement.
-- median_rounds: The median number of rounds of trial play that refinement took.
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
