-- How well each trait's signature alone ranks the players that a run's readers were tested on. There is one row per
-- run, split and trait, which serves as a baseline for the readers.
-- n: The number of sessions in which the signature is defined.
-- rho: Spearman's rho between the signature and the true value, signed so that the stated direction is positive.

WITH asked AS MATERIALIZED (
    SELECT run_id, split, trait, direction, session_id, measure, form, scale, role
    FROM (SELECT DISTINCT run_id, split, trait FROM run_readers)
    JOIN run_traits USING (run_id, trait)
    JOIN feature_terms USING (game, game_version)
    JOIN run_sessions USING (run_id, split)
    WHERE feature = signature
),

measured AS MATERIALIZED (
    SELECT run_id, split, trait, direction, session_id, feature_value(form, scale, role, value) AS seen
    FROM asked
    JOIN measures USING (session_id, measure)
    GROUP BY run_id, split, trait, direction, session_id
),

ranked AS (
    SELECT
        run_id, split, trait, direction,
        rank() OVER by_truth + count(*) OVER by_truth AS truth_rank,
        rank() OVER by_value + count(*) OVER by_value AS value_rank
    FROM measured
    JOIN truth USING (session_id, trait)
    WHERE seen IS NOT NULL
    WINDOW
        by_truth AS (PARTITION BY run_id, split, trait ORDER BY truth.value),
        by_value AS (PARTITION BY run_id, split, trait ORDER BY seen)
)

SELECT run_id, split, trait, count(*) AS n, direction * finite(corr(truth_rank, value_rank)) AS rho
FROM ranked
GROUP BY run_id, split, trait, direction
