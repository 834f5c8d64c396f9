-- How well the skill model and two baselines predict the attempts of players whom none of them was fitted to. Each
-- attempt is predicted from that player's earlier ones. There is one row per game and model, from the latest fit.
-- model: `skill`, `elo` (with step sizes that are tuned to this game) or `win-rate` (that of each level).
-- players: The number of held-out players.
-- attempts: The number of their attempts.
-- log_loss: The mean negative log probability of what happened, in nats. Lower is better.
-- auc: The probability that a win was given a higher chance than a loss. Ties count as a half.
-- excess: `log_loss` minus that of `skill`.
-- excess_lo: The lower end of Student's 95% interval for `excess`, with players as clusters.
-- excess_hi: The upper end of that interval.

WITH predicted AS MATERIALIZED (
    SELECT
        *,
        -wins * ln(chance) - (attempts - wins) * ln(1 - chance) AS loss
    FROM (
        SELECT
            run_id, game, player_id, attempts, wins,
            unnest(['skill', 'elo', 'win-rate']) AS model,
            unnest([skill, elo, win_rate]) AS chance
        FROM attempt_predictions
        JOIN _current_skill_fits USING (run_id)
    )
),

by_chance AS (
    SELECT
        run_id, model,
        sum(wins) AS won,
        sum(attempts - wins) AS lost,
        sum(lost) OVER (PARTITION BY run_id, model ORDER BY chance) - lost / 2 AS lost_below
    FROM predicted
    GROUP BY run_id, model, chance
),

ranked AS (
    SELECT run_id, model, sum(won * lost_below) / nullif(sum(won) * sum(lost), 0) AS auc
    FROM by_chance
    GROUP BY run_id, model
),

by_player AS (
    SELECT
        run_id, game, model,
        sum(attempts) AS tried,
        sum(loss) AS total,
        total - any_value(total) FILTER (model = 'skill') OVER (PARTITION BY run_id, player_id) AS gap
    FROM predicted
    GROUP BY run_id, game, model, player_id
),

summed AS (
    SELECT
        run_id, game, model,
        count(*) AS players,
        sum(tried)::BIGINT AS attempts,
        sum(total) / attempts AS log_loss,
        sum(gap) / attempts AS excess,
        -- The standard error of a ratio of sums, by linearisation.
        sqrt(greatest(sum(gap * gap) - 2 * excess * sum(gap * tried) + excess ^ 2 * sum(tried * tried), 0)
            * players / nullif(players - 1, 0)) / attempts AS se
    FROM by_player
    GROUP BY run_id, game, model
)

SELECT
    run_id, game, model, players, attempts, log_loss, auc, excess,
    excess - t95(players - 1) * se AS excess_lo,
    excess + t95(players - 1) * se AS excess_hi
FROM summed
JOIN ranked USING (run_id, model)
