-- The adjusted rows of `personal_variation` that could be tested. The two options of a yes or no say the
-- same, so only one is kept.
-- source: As in `personal_variation`.
-- reliability: As in `personal_variation`.
-- reliability_lo: As in `personal_variation`.
-- reliability_hi: As in `personal_variation`.
-- player_share: As in `personal_variation`.
-- session_share: As in `personal_variation`.
-- chance_share: As in `personal_variation`.
-- verdict: As in `personal_variation`.
-- tests: The number of tests that the verdicts are corrected for.
-- is_binary: Whether its kind of decision has just two options.
-- effective_sessions: The number of sessions that takes `player_share` to `reliability`, by the Spearman-Brown formula.
-- is_lost_to_correction: Whether its 95% interval alone would earn a stronger verdict.

WITH tested AS (
    SELECT
        *,
        count(*) OVER (PARTITION BY run_id) AS tests,
        count(*) FILTER (response IS NULL) OVER (PARTITION BY run_id, kind) = 2 AS is_binary
    FROM personal_variation
    WHERE basis = 'adjusted' AND reliability IS NOT NULL
)

SELECT
    run_id, source, response, kind, option, reliability, reliability_lo, reliability_hi,
    player_share, session_share, chance_share, verdict, tests, is_binary,
    finite(reliability / (1 - reliability) * (1 - player_share) / nullif(player_share, 0)) AS effective_sessions,
    (verdict = 'not shown' AND reliability_lo > 0) OR (verdict = 'differs' AND reliability_lo > 0.8)
        AS is_lost_to_correction
FROM tested
QUALIFY NOT is_binary OR option = max(option) OVER (PARTITION BY run_id, source, response, kind)
