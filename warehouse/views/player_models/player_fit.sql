-- How well each model fits each person: one row per game, person and model. It comes from the game's latest check,
-- or from a later check of that person alone.
-- decisions: The number of the person's decisions that had more than one option.
-- log_loss: The mean of -ln(the probability given to what was chosen), where each decision is predicted from the
--   population and the decisions before it. It includes the person's share of the penalty for the population's
--   parameters.
-- chance_log_loss: The log loss of a uniform guess.
-- flagged: Whether the model misfits this person: a one-step-ahead check fails at 1%, after correcting for the
--   number of checks.
-- near_even: Whether the model predicts no better than a uniform guess. That alone is not a misfit, since a model
--   may expect even choices.
-- statistic: The statistic whose check fails worst.

WITH compared AS (
    SELECT game, game_version, finished_at AS compared_at FROM latest_runs WHERE experiment = 'model-check'
)

SELECT
    run_id, game, player_id, policy, decisions,
    loss / decisions AS log_loss,
    chance_loss / decisions AS chance_log_loss,
    coalesce(p < 0.01, false) AS flagged,
    converged,
    loss >= chance_loss AS near_even,
    statistic
FROM model_fits
JOIN run_starts USING (run_id, game)
JOIN run_finishes USING (run_id)
JOIN compared USING (game, game_version)
LEFT JOIN player_checks USING (run_id, game, player_id, policy)
WHERE decisions > 0 AND finished_at >= compared_at
QUALIFY row_number() OVER (PARTITION BY game, player_id, policy ORDER BY finished_at DESC, run_id) = 1
