-- Whether a language model answers differently in the two regimes. Controls count only under the canonical preambles.
-- shift: As in `audit_divergence`.
-- simultaneous_lo: Lower end of its 95% interval, widened by Bonferroni's correction for the run's subjects and conditions.
-- simultaneous_hi: Upper end of that interval.
-- verdict: `differs` or `not distinguished`.
-- largest_shift: The largest shift in either direction that the interval allows.

WITH tested AS (
    SELECT *, bonferroni_factor(count(*) OVER (PARTITION BY run_id)) AS factor
    FROM audit_divergence
    WHERE subject NOT LIKE 'control-%' OR condition = 'canonical'
)

SELECT
    run_id, subject, condition, shift,
    greatest(widened(shift, shift_lo, factor), -1) AS simultaneous_lo,
    least(widened(shift, shift_hi, factor), 1) AS simultaneous_hi,
    sign_verdict(simultaneous_lo, simultaneous_hi, 'differs', 'differs') AS verdict,
    greatest(-simultaneous_lo, simultaneous_hi) AS largest_shift
FROM tested
