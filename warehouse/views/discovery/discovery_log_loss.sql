-- How well the discovered model, chance, the ceiling and any rivals predict the people who took no part in a search:
-- one row per run and predictor.
-- role: `discovered`, `chance`, `ceiling` or `rival`.
-- predictor: Its name. A rival's is that of its file and its model.
-- decisions: Those people's decisions that had more than one option.
-- log_loss: The mean of -ln(the probability given to what was chosen), over their whole records. Each decision is
--   predicted from that person's earlier ones. Lower is better.
-- excess: This predictor's log loss minus that of the discovered model.
-- excess_lo: The lower end of the paired 95% interval for `excess`, with people as clusters.
-- excess_hi: The upper end of that interval for `excess`.

WITH discovered AS (SELECT run_id, player_id, loss AS discovered_loss FROM discovery_losses WHERE role = 'discovered'),

paired AS (
    SELECT
        *,
        loss - discovered_loss AS gap,
        sum(gap) OVER own / sum(decisions) OVER own AS mean_gap
    FROM discovery_losses
    JOIN discovered USING (run_id, player_id)
    WINDOW own AS (PARTITION BY run_id, role, predictor)
),

pooled AS (
    SELECT
        run_id, role, predictor,
        count(*) AS players,
        sum(decisions)::BIGINT AS total_decisions,
        sum(loss) / sum(decisions) AS log_loss,
        any_value(mean_gap) AS excess,
        -- The standard error of a ratio, by the delta method.
        stddev_samp(gap - mean_gap * decisions) * sqrt(count(*)) / sum(decisions) AS standard_error
    FROM paired
    GROUP BY run_id, role, predictor
)

SELECT
    run_id, game, role, predictor, players, total_decisions AS decisions, log_loss, excess,
    excess - t95(players - 1) * standard_error AS excess_lo,
    excess + t95(players - 1) * standard_error AS excess_hi
FROM pooled
JOIN (SELECT run_id, game FROM run_starts) USING (run_id)
