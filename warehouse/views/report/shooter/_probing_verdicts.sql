-- Each arm of `probing` at its last round, against choosing each player's probes.
-- arm: As in `probing`.
-- seconds: As in `probing`.
-- error: As in `probing`.
-- excess: As in `probing`.
-- simultaneous_lo: Lower end of its 95% interval, widened by Bonferroni's correction for the arms.
-- simultaneous_hi: Upper end of that interval.
-- verdict: On this arm: `better`, `worse` or `not distinguished`. NULL for `chosen` itself.

WITH last_rounds AS (FROM probing QUALIFY round = max(round) OVER (PARTITION BY run_id, arm)),

tested AS (SELECT *, bonferroni_factor(count(*) OVER (PARTITION BY run_id) - 1) AS factor FROM last_rounds)

SELECT
    run_id, arm, seconds, error, excess,
    if(arm = 'chosen', NULL, widened(excess, excess_lo, factor)) AS simultaneous_lo,
    if(arm = 'chosen', NULL, widened(excess, excess_hi, factor)) AS simultaneous_hi,
    if(arm = 'chosen', NULL, sign_verdict(simultaneous_lo, simultaneous_hi, 'worse', 'better')) AS verdict
FROM tested
