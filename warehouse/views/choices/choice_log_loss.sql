-- How well each model predicts held-out decisions: one row per run and model. Lower is better.
-- model: `population` or `personal` rates, `context` alone, or the whole `adjusted` model.
-- decisions: Held-out decisions: the last fifth of each player's sessions, or of their only one.
-- log_loss: The mean of -ln(the probability given to what was chosen).
-- excess: Its log loss less the adjusted model's.
-- excess_lo: Lower end of the paired 95% interval, with sessions as clusters.
-- excess_hi: Upper end of that interval.

WITH by_session AS (
    SELECT run_id, model, session_id, count(*) AS n, sum(-ln(p)) AS loss, sum(ln(best / p)) AS gap
    FROM (
        SELECT
            run_id, session_id, adjusted AS best,
            unnest(['population', 'personal', 'context', 'adjusted']) AS model,
            unnest([population, personal, context, adjusted]) AS p
        FROM choice_predictions
        JOIN run_finishes USING (run_id)
    )
    GROUP BY run_id, model, session_id
),

pooled AS (
    SELECT
        run_id, model,
        sum(n)::BIGINT AS decisions,
        sum(loss) / sum(n) AS log_loss,
        sum(gap) / sum(n) AS excess,
        count(*) AS clusters,
        sum(gap * gap) - 2 * excess * sum(gap * n) + excess * excess * sum(n * n) AS squares,
        sqrt(greatest(squares, 0) * clusters / nullif(clusters - 1, 0)) / sum(n) AS se
    FROM by_session
    GROUP BY run_id, model
)

SELECT
    run_id, model, decisions, log_loss, excess,
    excess - t95(clusters - 1) * se AS excess_lo,
    excess + t95(clusters - 1) * se AS excess_hi
FROM pooled
