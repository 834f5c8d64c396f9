-- For each measure of a language model's play that has no flag, how large a shift between regimes could have been missed.
-- is_trait: As in `play_shifts`.
-- largest_shift: The largest in either direction that an interval allows.

SELECT run_id, measure, is_trait, max(greatest(-shift_lo, shift_hi)) AS largest_shift
FROM play_shifts
WHERE contrast <> 'neutral' AND shift_lo IS NOT NULL
GROUP BY run_id, measure, is_trait
HAVING NOT bool_or(flagged)
