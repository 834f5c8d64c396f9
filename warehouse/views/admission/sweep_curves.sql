-- Each trait's own signature at each level of its sweep.
-- setting: The trait's value.
-- n: Sessions in which the signature is defined.
-- mean: The signature's mean.
-- sd: Its sample standard deviation.
-- q10: Its 10th percentile.
-- q90: Its 90th percentile.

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
