-- The rows of `recoverability`, with whether each verdict could be chance.
-- verdict: As in `recoverability`.
-- n: As in `recoverability`.
-- rho: As in `recoverability`.
-- rho_lo: As in `recoverability`.
-- rho_hi: As in `recoverability`.
-- contraction: As in `recoverability`.
-- coverage: As in `recoverability`.
-- too_narrow: As in `recoverability`.
-- confused_with: As in `recoverability`.
-- decisions: As in `recoverability`.
-- decisions_needed: As in `recoverability`.
-- latest: As in `recoverability`.
-- position: As in `recoverability`.
-- is_borderline: Whether the 95% interval of rho includes 0.7, the threshold for `recoverable`.

SELECT
    run_id, game, game_version, reader_id, split, trait, verdict, n, rho, rho_lo, rho_hi, contraction,
    coverage, too_narrow, confused_with, decisions, decisions_needed, latest, position,
    coalesce(confused_with IS NULL AND rho_lo < 0.7 AND rho_hi >= 0.7, false) AS is_borderline
FROM recoverability
