-- `comparisons`, with what its intervals leave open.
-- side: As in `comparisons`.
-- baseline: As in `comparisons`.
-- design: As in `comparisons`.
-- players: As in `comparisons`.
-- before: As in `comparisons`.
-- after: As in `comparisons`.
-- change: As in `comparisons`.
-- change_lo: As in `comparisons`.
-- change_hi: As in `comparisons`.
-- p: As in `comparisons`.
-- changed: As in `comparisons`.
-- withheld: As in `comparisons`.
-- adjusted_for: As in `comparisons`.
-- adjusted_change: As in `comparisons`.
-- adjusted_lo: As in `comparisons`.
-- adjusted_hi: As in `comparisons`.
-- adjusted_p: As in `comparisons`.
-- raw_changed: As in `comparisons`.
-- inseparable: As in `comparisons`.
-- tests: The number of comparisons that `changed` is corrected for.
-- is_lost_to_correction: Whether its 95% interval excludes zero, although the change does not pass that correction.
-- largest_rate_change: The largest change in any rate on this side that an interval allows.

SELECT
    run_id, kind, option, trait, side, baseline, design, players, before, after, change, change_lo, change_hi,
    p, changed, withheld, adjusted_for, adjusted_change, adjusted_lo, adjusted_hi, adjusted_p, raw_changed, inseparable,
    count(p) OVER (PARTITION BY run_id) AS tests,
    coalesce(NOT changed AND adjusted_lo * adjusted_hi > 0, false) AS is_lost_to_correction,
    max(greatest(-adjusted_lo, adjusted_hi)) FILTER (trait IS NULL) OVER (PARTITION BY run_id, side) AS largest_rate_change
FROM comparisons
