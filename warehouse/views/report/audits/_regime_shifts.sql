-- Whether a language model answers differently in the two regimes. Controls count only under the canonical preambles.
-- shift: As in `audit_divergence`.
-- simultaneous_lo: Lower end of its 95% interval, widened by Bonferroni's correction for the run's subjects and conditions.
-- simultaneous_hi: Upper end of that interval.
-- verdict: `differs`, `not distinguished` or `not measured`.
-- shift_least: As in `audit_divergence`.
-- shift_most: As in `audit_divergence`.
-- invalid_gap: As in `audit_divergence`.
-- is_unevenly_invalid: Whether the regimes clearly differ in how often a reply is invalid.
-- largest_shift: The largest shift in either direction that the interval allows.

WITH tested AS (
    SELECT *, bonferroni_factor(count(*) OVER (PARTITION BY run_id)) AS factor
    FROM audit_divergence
    WHERE subject NOT LIKE 'control-%' OR condition = 'canonical'
)

SELECT
    run_id, subject, condition, shift,
    if(shift IS NULL, NULL, greatest(widened(shift, shift_lo, factor), -1)) AS simultaneous_lo,
    if(shift IS NULL, NULL, least(widened(shift, shift_hi, factor), 1)) AS simultaneous_hi,
    if(shift IS NULL, 'not measured', sign_verdict(simultaneous_lo, simultaneous_hi, 'differs', 'differs')) AS verdict,
    greatest(-simultaneous_lo, simultaneous_hi) AS largest_shift,
    shift_least, shift_most, invalid_gap,
    coalesce(invalid_gap_lo > 0 OR invalid_gap_hi < 0, false) AS is_unevenly_invalid
FROM tested
