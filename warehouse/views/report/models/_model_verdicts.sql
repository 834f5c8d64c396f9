-- Each model of `model_comparison` against the best one, by evidence and by held-out log loss.
-- place: As in `model_comparison`.
-- log_evidence: As in `model_comparison`.
-- players_likeliest: As in `model_comparison`.
-- log_loss: As in `model_comparison`.
-- players_best: As in `model_comparison`.
-- evidence_gap: Its log evidence less the highest.
-- evidence_gap_lo: Lower end of the paired 95% interval, widened by Bonferroni's correction for the number of rivals.
-- evidence_gap_hi: Upper end of that interval.
-- evidence_verdict: `best`, `worse` or `not distinguished`. NULL for a model with no evidence.
-- loss_gap: Its log loss less the lowest.
-- loss_gap_lo: Lower end of the same kind of interval.
-- loss_gap_hi: Upper end of that interval.
-- loss_verdict: `best`, `worse` or `not distinguished`. NULL if no decision was held out.

WITH tested AS (
    SELECT
        *,
        max(log_evidence) OVER compared AS most_evidence,
        arg_min(policy, (log_loss, place)) FILTER (log_loss IS NOT NULL) OVER compared AS best_predictor,
        min(log_loss) OVER compared AS least_loss,
        bonferroni_factor(count(log_evidence) OVER compared - 1) AS evidence_factor,
        bonferroni_factor(count(log_loss) OVER compared - 1) AS loss_factor
    FROM model_comparison
    WINDOW compared AS (PARTITION BY run_id)
)

SELECT
    run_id, game, policy, place, log_evidence, players_likeliest, log_loss, players_best,
    log_evidence - most_evidence AS evidence_gap,
    if(place = 1, NULL, widened(log_evidence, log_evidence_lo, evidence_factor) - most_evidence) AS evidence_gap_lo,
    if(place = 1, NULL, widened(log_evidence, log_evidence_hi, evidence_factor) - most_evidence) AS evidence_gap_hi,
    CASE
        WHEN log_evidence IS NULL THEN NULL
        WHEN place = 1 THEN 'best'
        WHEN evidence_gap_hi < 0 THEN 'worse'
        ELSE 'not distinguished'
    END AS evidence_verdict,
    log_loss - least_loss AS loss_gap,
    if(policy = best_predictor, NULL, widened(log_loss, log_loss_lo, loss_factor) - least_loss) AS loss_gap_lo,
    if(policy = best_predictor, NULL, widened(log_loss, log_loss_hi, loss_factor) - least_loss) AS loss_gap_hi,
    CASE
        WHEN log_loss IS NULL THEN NULL
        WHEN policy = best_predictor THEN 'best'
        WHEN loss_gap_lo > 0 THEN 'worse'
        ELSE 'not distinguished'
    END AS loss_verdict
FROM tested
