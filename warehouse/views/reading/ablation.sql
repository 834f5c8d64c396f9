-- How much accuracy a reader loses when it is not shown what was on offer: one row per ablation run, reader and
-- trait.
-- n: The number of sessions that were read both ways.
-- rho_full: Spearman's rho between estimate and truth, from the whole record.
-- rho_stripped: The same rho from a record without choice sets, declined offers or denominators.
-- change: `rho_stripped` - `rho_full`.
-- change_lo: The lower end of the paired 95% interval for `change`.
-- change_hi: The upper end of the paired 95% interval for `change`.

SELECT
    run_id, reader_id, trait, n,
    baseline_rho AS rho_full,
    rho AS rho_stripped,
    rho_change AS change,
    rho_change_lo AS change_lo,
    rho_change_hi AS change_hi
FROM recovery_differences
WHERE split = 'stripped' AND trait IS NOT NULL
