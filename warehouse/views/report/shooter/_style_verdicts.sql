-- Whether each sign of `level_style` rises with its trait.
-- sign: As in `level_style`.
-- low: As in `level_style`.
-- high: As in `level_style`.
-- change: high - low.
-- simultaneous_lo: Lower end of its 95% interval, widened by Bonferroni's correction for the signs.
-- simultaneous_hi: Upper end of that interval.
-- verdict: `rises`, `falls` or `not distinguished`.

WITH tested AS (SELECT *, bonferroni_factor(count(*) OVER (PARTITION BY run_id)) AS factor FROM level_style)

SELECT
    run_id, trait, sign, low, high, high - low AS change,
    widened(change, change_lo, factor) AS simultaneous_lo,
    widened(change, change_hi, factor) AS simultaneous_hi,
    sign_verdict(simultaneous_lo, simultaneous_hi, 'rises', 'falls') AS verdict
FROM tested
