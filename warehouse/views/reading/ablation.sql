-- What a reader loses without the offers: one row per ablation run, reader and trait.
-- n: Sessions that were read both ways.
-- rho_full: Spearman's rho from the whole record.
-- rho_stripped: The same without choice sets, declined offers and denominators.
-- change: The second less the first.
-- change_lo: Lower end of its paired 95% interval.
-- change_hi: Upper end.

SELECT
    run_id, reader_id, trait, n,
    baseline_rho AS rho_full,
    rho AS rho_stripped,
    rho_change AS change,
    rho_change_lo AS change_lo,
    rho_change_hi AS change_hi
FROM recovery_differences
WHERE split = 'stripped' AND trait IS NOT NULL
