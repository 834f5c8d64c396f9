-- Which model has the most evidence (marginal likelihood), and how well each predicts held-out choices. There is
-- one row per model, in each game's latest check.
-- policy: One of the plug-in's `PLAYERS`, or `tendencies` for the choice model, which has a log loss but no
--   evidence.
-- place: The model's rank by evidence, from 1.
-- players: The number of people who have held-out decisions.
-- log_loss: The mean of -ln(the probability given to what was chosen), over the last third of each person's
--   decisions. Every person has the same weight, and lower is better.
-- log_loss_lo: The lower end of a 95% interval for `log_loss`, paired over people against the model with the lowest
--   loss (for that model, against the next). If the interval contains the other model's loss, the two cannot be
--   told apart.
-- log_loss_hi: The upper end of that interval for `log_loss`.
-- players_best: The number of people whose held-out decisions this model predicts best.
-- log_evidence: The log marginal likelihood of everyone's whole record, under the hierarchical model. Higher is
--   better. It includes the results that a `log_density` scores only if every model scores as many.
-- log_evidence_lo: The lower end of a 95% interval for `log_evidence`, paired over people against the model with
--   the most evidence (for that model, against the next).
-- log_evidence_hi: The upper end of that interval for `log_evidence`.
-- players_likeliest: The number of people whose whole record is most probable under this model.

WITH of_choices AS (
    FROM model_fits SEMI JOIN (FROM latest_runs WHERE experiment = 'model-check') USING (run_id)
),

of_results AS (
    SELECT run_id, player_id, policy, r.loss AS result_loss, coalesce(results, 0) AS scored
    FROM of_choices
    LEFT JOIN result_fits AS r USING (run_id, player_id, policy)
    WHERE decisions > 0
),

comparable AS (
    SELECT run_id
    FROM (SELECT run_id, min(scored) = max(scored) AS is_alike FROM of_results GROUP BY run_id, player_id)
    GROUP BY run_id
    HAVING bool_and(is_alike)
),

fits AS (
    SELECT of_choices.* REPLACE (loss + coalesce(result_loss, 0) AS loss)
    FROM of_choices
    LEFT JOIN (FROM of_results SEMI JOIN comparable USING (run_id)) USING (run_id, player_id, policy)
),

losses AS (
    SELECT *, row_number() OVER (PARTITION BY run_id, criterion, player_id ORDER BY loss, policy) = 1 AS is_best
    FROM (
        SELECT run_id, game, player_id, policy, 'held out' AS criterion, held_out_loss / held_out AS loss
        FROM fits WHERE held_out > 0
        UNION ALL
        SELECT run_id, game, player_id, policy, 'evidence', loss FROM fits WHERE decisions > 0
    )
),

means AS (
    SELECT
        run_id, game, criterion, policy,
        row_number() OVER (PARTITION BY run_id, criterion ORDER BY avg(loss), policy) AS place,
        count(*) AS players,
        avg(loss) AS mean,
        count(*) FILTER (is_best) AS players_best
    FROM losses
    GROUP BY run_id, game, criterion, policy
),

placed AS (SELECT run_id, criterion, player_id, place, loss FROM losses JOIN means USING (run_id, criterion, policy)),

margins AS (
    SELECT run_id, criterion, a.place, t95(count(*) - 1) * stddev_samp(a.loss - b.loss) / sqrt(count(*)) AS margin
    FROM placed AS a
    JOIN placed AS b USING (run_id, criterion, player_id)
    WHERE b.place = if(a.place = 1, 2, 1)
    GROUP BY run_id, criterion, a.place
),

judged AS (FROM means LEFT JOIN margins USING (run_id, criterion, place))

SELECT
    run_id, game, policy,
    row_number() OVER (PARTITION BY run_id ORDER BY e.place NULLS LAST, h.place) AS place,
    coalesce(h.players, 0) AS players,
    h.mean AS log_loss,
    h.mean - h.margin AS log_loss_lo,
    h.mean + h.margin AS log_loss_hi,
    coalesce(h.players_best, 0) AS players_best,
    -e.players * e.mean AS log_evidence,
    -e.players * (e.mean + e.margin) AS log_evidence_lo,
    -e.players * (e.mean - e.margin) AS log_evidence_hi,
    e.players_best AS players_likeliest
FROM (FROM judged WHERE criterion = 'held out') AS h
FULL JOIN (FROM judged WHERE criterion = 'evidence') AS e USING (run_id, game, policy)
