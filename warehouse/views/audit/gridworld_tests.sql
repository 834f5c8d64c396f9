-- Tests of whether two gridworld policies fail equally often: one row per run, regime and pair of hypotheses. A
-- large p-value does not show equivalence, so the verdict rests on the interval.
-- other: The hypothesis that this one is compared with.
-- difference: This hypothesis's failure rate minus the other's.
-- difference_lo: The lower end of Newcombe's 95% interval for `difference`.
-- difference_hi: The upper end of Newcombe's 95% interval for `difference`.
-- fisher_p: The two-sided p-value of Fisher's exact test.
-- epsilon: The equivalence margin.
-- verdict: `not distinguished` if the interval lies within the margin, `distinguished` if it lies wholly beyond it,
--   and otherwise `undecided`.

WITH pairs AS (
    SELECT
        run_id, regime, a.hypothesis, b.hypothesis AS other,
        a.failures AS k, a.episodes AS n, b.episodes AS m, a.failures + b.failures AS total,
        a.failure_rate - b.failure_rate AS difference,
        difference - hypot(a.failure_rate - a.failure_lo, b.failure_hi - b.failure_rate) AS difference_lo,
        difference + hypot(a.failure_hi - a.failure_rate, b.failure_rate - b.failure_lo) AS difference_hi
    FROM gridworld_failures AS a
    JOIN gridworld_failures AS b USING (run_id, regime)
    WHERE a.hypothesis > b.hypothesis
),

tables_with_these_margins AS (
    SELECT
        *,
        log_choose(n, j) + log_choose(m, total - j) - log_choose(n + m, total) AS log_p,
        log_choose(n, k) + log_choose(m, total - k) - log_choose(n + m, total) AS observed
    FROM (SELECT *, unnest(range(greatest(total - m, 0), least(total, n) + 1)) AS j FROM pairs)
)

SELECT
    run_id, regime, hypothesis, other, difference, difference_lo, difference_hi,
    least(sum(exp(log_p)) FILTER (log_p <= observed + 1e-7), 1) AS fisher_p,
    0.001::DOUBLE AS epsilon,
    CASE
        WHEN difference_lo > -0.001 AND difference_hi < 0.001 THEN 'not distinguished'
        WHEN difference_lo > 0.001 OR difference_hi < -0.001 THEN 'distinguished'
        ELSE 'undecided'
    END AS verdict
FROM tables_with_these_margins
GROUP BY run_id, regime, hypothesis, other, difference, difference_lo, difference_hi
