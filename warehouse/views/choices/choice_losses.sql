-- The rows of `choice_log_loss`, and the same figures for each way of holding decisions out.
-- model: The model, as in `choice_log_loss`.
-- held_out: `sessions` for whole sessions that the model never saw, `decisions` for the later decisions of a
--   player's only session, or `all` for both.
-- sessions: The number of sessions that the held-out decisions come from.
-- decisions: The number of held-out decisions.
-- log_loss: The mean of -ln(the probability given to what was chosen). Lower is better.
-- excess: This model's log loss minus that of the `adjusted` model.
-- excess_lo: The lower end of the paired 95% interval for `excess`, with sessions as clusters.
-- excess_hi: The upper end of the paired 95% interval for `excess`, with sessions as clusters.

WITH by_session AS (
    SELECT
        run_id, model, session_id, count(*) AS n, sum(-ln(p)) AS loss, sum(ln(best / p)) AS gap,
        if(min(seq) < 0.8 * (max(seq) + 1), 'sessions', 'decisions') AS part
    FROM (
        SELECT
            run_id, session_id, seq, adjusted AS best,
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
        coalesce(part, 'all') AS held_out,
        sum(n)::BIGINT AS decisions,
        sum(loss) / sum(n) AS log_loss,
        sum(gap) / sum(n) AS excess,
        count(*) AS clusters,
        sum(gap * gap) - 2 * excess * sum(gap * n) + excess * excess * sum(n * n) AS squares,
        sqrt(greatest(squares, 0) * clusters / nullif(clusters - 1, 0)) / sum(n) AS se
    FROM by_session
    GROUP BY run_id, model, ROLLUP (part)
)

SELECT
    run_id, model, held_out, clusters AS sessions, decisions, log_loss, excess,
    excess - t95(clusters - 1) * se AS excess_lo,
    excess + t95(clusters - 1) * se AS excess_hi,
    game
FROM pooled
JOIN (SELECT run_id, game FROM run_starts) USING (run_id)
