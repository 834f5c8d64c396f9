-- The distribution of each trait's own signature at each level of its sweep: one row per admission run, trait and
-- level.
-- setting: The trait's value at this level.
-- n: The number of sessions in which the signature is defined.
-- mean: The mean of the signature.
-- sd: The sample standard deviation of the signature.
-- q10: The 10th percentile of the signature.
-- q90: The 90th percentile of the signature.

SELECT
    run_id,
    swept_trait AS trait,
    setting,
    count(*) AS n,
    avg(value) AS mean,
    stddev_samp(value) AS sd,
    quantile_cont(value, 0.1) AS q10,
    quantile_cont(value, 0.9) AS q90
FROM sweep_points
WHERE swept_trait = signature_of
GROUP BY run_id, swept_trait, setting
