-- The rows of `recovery` averaged over traits: one row per run, reader and split.
-- traits: The number of traits that were scored.
-- n: The number of sessions that were read, for the trait that has the fewest.
-- n_unread: The number of sessions without an estimate, for the trait that has the most.
-- rho: The mean of the traits' rho. It is NULL if any of them is undefined.
-- mae: The mean of the traits' mean absolute errors.
-- coverage: The mean coverage of the traits' 90% intervals.
-- rho_lo: The lower end of a 95% interval for `rho`, which takes the traits' errors to be independent.
-- rho_hi: The upper end of a 95% interval for `rho`, which takes the traits' errors to be independent.

SELECT
    run_id, reader_id, reader, split,
    count(*) AS traits,
    min(n) AS n,
    max(n_unread) AS n_unread,
    whole_mean(rho) AS rho,
    whole_mean(mae) AS mae,
    whole_mean(coverage) AS coverage,
    whole_mean(r.rho) - sqrt(whole_mean(pow(r.rho - rho_lo, 2)) / count(*)) AS rho_lo,
    whole_mean(r.rho) + sqrt(whole_mean(pow(r.rho - rho_hi, 2)) / count(*)) AS rho_hi
FROM recovery AS r
GROUP BY run_id, reader_id, reader, split
