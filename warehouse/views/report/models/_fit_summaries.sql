-- `player_fit` over all people: one row per game and model.
-- people: Those who were checked.
-- misfits: Those whom the model misfits.
-- unpredicted: The others whom it predicts no better than a uniform guess.
-- log_loss: The mean over people.
-- chance_log_loss: The same for a uniform guess.

SELECT
    game, policy,
    count(*) AS people,
    count(*) FILTER (flagged) AS misfits,
    count(*) FILTER (near_even AND NOT flagged) AS unpredicted,
    avg(log_loss) AS log_loss,
    avg(chance_log_loss) AS chance_log_loss
FROM player_fit
GROUP BY game, policy
