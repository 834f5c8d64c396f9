-- Whether a reader does worse on each trait without the record of what was on offer.
-- n: As in `ablation`.
-- rho_full: As in `ablation`.
-- rho_stripped: As in `ablation`.
-- change: As in `ablation`.
-- simultaneous_lo: Lower end of its 95% interval, widened by Bonferroni's correction for the run's readers and traits.
-- simultaneous_hi: Upper end of that interval.
-- verdict: On the reading without the offers: `better`, `worse` or `not distinguished`.

WITH tested AS (SELECT *, bonferroni_factor(count(*) OVER (PARTITION BY run_id)) AS factor FROM ablation)

SELECT
    run_id, reader_id, trait, n, rho_full, rho_stripped, change,
    widened(change, change_lo, factor) AS simultaneous_lo,
    widened(change, change_hi, factor) AS simultaneous_hi,
    sign_verdict(simultaneous_lo, simultaneous_hi, 'better', 'worse') AS verdict
FROM tested
