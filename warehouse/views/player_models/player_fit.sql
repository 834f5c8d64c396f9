-- Whether each model predicts each person at all, in each game's latest check.
-- decisions: Those with more than one option.
-- log_loss: The mean of -ln(the probability given to what was chosen), each from the decisions before it.
-- chance_log_loss: The same for a uniform guess.
-- flagged: Whether the model does no better than chance. Such a person's traits mean little.

SELECT
    run_id, game, player_id, policy, decisions,
    loss / decisions AS log_loss,
    chance_loss / decisions AS chance_log_loss,
    loss >= chance_loss AS flagged,
    converged
FROM model_fits
SEMI JOIN latest_runs USING (run_id)
WHERE decisions > 0
