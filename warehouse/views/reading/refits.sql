-- The rows of `refit_scores` for the traits that were scored, and a row with a NULL trait for their mean.
-- draw: The number of the random half of the training sessions.
-- rho: Spearman's rho between estimate and truth.
-- mae: The mean absolute error.

SELECT run_id, reader_id, split, trait, draw, avg(rho) AS rho, avg(mae) AS mae
FROM refit_scores
SEMI JOIN run_readers USING (run_id, reader_id, split, trait)
GROUP BY run_id, reader_id, split, draw, ROLLUP (trait)
