-- The rows of `choice_log_loss`, and the same for each way of holding out.
-- model: As in `choice_log_loss`.
-- held_out: `sessions` that the model saw nothing of, the later `decisions` of a player's only session, or `all`.
-- sessions: How many they come from.
-- decisions: How many were held out.
-- log_loss: The mean of -ln(the probability given to what was chosen).
-- excess: Its log loss less the adjusted model's.
-- excess_lo: Lower end of the paired 95% interval, with sessions as clusters.
-- excess_hi: Upper end of that interval.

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
