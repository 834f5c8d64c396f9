-- How well each model predicts the last third of each person's decisions, in each game's latest check.
-- Every person counts alike. Lower is better.
-- policy: One of the plug-in's `PLAYERS`, or `tendencies` for the choice model that knows only the previous choice.
-- place: Rank by log loss, from 1.
-- players: People with held-out decisions.
-- log_loss: The mean of -ln(the probability given to what was chosen).
-- log_loss_lo: Lower end of a 95% interval, paired over people against the best model (for the best, against the second). If it holds that model's loss, the two are not told apart.
-- log_loss_hi: Upper end.
-- players_best: People whose held-out decisions it predicts best.

WITH losses AS (
    SELECT
        run_id, game, player_id, policy,
        held_out_loss / held_out AS loss,
        row_number() OVER (PARTITION BY run_id, player_id ORDER BY held_out_loss, policy) = 1 AS best
    FROM model_fits
    SEMI JOIN latest_runs USING (run_id)
    WHERE held_out > 0
),

means AS (
    SELECT
        run_id, game, policy,
        row_number() OVER (PARTITION BY run_id ORDER BY avg(loss), policy) AS place,
        count(*) AS players,
        avg(loss) AS log_loss,
        count(*) FILTER (best) AS players_best
    FROM losses
    GROUP BY run_id, game, policy
),

placed AS (SELECT run_id, player_id, place, loss FROM losses JOIN means USING (run_id, policy)),

margins AS (
    SELECT run_id, a.place, t95(count(*) - 1) * stddev_samp(a.loss - b.loss) / sqrt(count(*)) AS margin
    FROM placed AS a
    JOIN placed AS b USING (run_id, player_id)
    WHERE b.place = if(a.place = 1, 2, 1)
    GROUP BY run_id, a.place
)

SELECT
    run_id, game, policy, place, players, log_loss,
    log_loss - margin AS log_loss_lo,
    log_loss + margin AS log_loss_hi,
    players_best
FROM means
LEFT JOIN margins USING (run_id, place)
