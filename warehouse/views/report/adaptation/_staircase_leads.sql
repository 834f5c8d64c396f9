-- Whether each arm of the replay loop leads the staircase in each round after the first session, over all tiers.
-- arm: As in `rivals`.
-- kind: As in `rivals`.
-- n: As in `rivals`.
-- lead: As in `rivals`.
-- simultaneous_lo: Lower end of its 95% interval, widened by Bonferroni's correction for the arm's rounds and kinds of player.
-- simultaneous_hi: Upper end of that interval.
-- verdict: `ahead`, `behind` or `not distinguished`.

WITH tested AS (
    SELECT *, bonferroni_factor(count(*) OVER (PARTITION BY run_id, arm)) AS factor
    FROM rivals
    WHERE tier IS NULL AND round > 0 AND arm <> 'staircase'
)

SELECT
    run_id, arm, kind, round, n, lead,
    greatest(widened(lead, lead_lo, factor), -1) AS simultaneous_lo,
    least(widened(lead, lead_hi, factor), 1) AS simultaneous_hi,
    sign_verdict(simultaneous_lo, simultaneous_hi, 'ahead', 'behind') AS verdict
FROM tested
