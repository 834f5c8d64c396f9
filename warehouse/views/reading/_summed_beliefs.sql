-- The posterior mean and 90% credible interval of `player_beliefs` in the trait's own units, for players who have
-- several sessions.

WITH quantiles AS MATERIALIZED (
    SELECT
        game, player_id, reader_id, trait, alpha, beta,
        beta_quantile(alpha, beta, -z90()) AS lo,
        beta_quantile(alpha, beta, z90()) AS hi
    FROM player_beliefs
    WHERE sessions > 1
),

scales AS (
    FROM _trait_scales SEMI JOIN current_runs USING (game, game_version) WHERE NOT is_quantile
),

-- The mean is a sum over the steps of the normal scale, and each end lies between two steps.
steps AS (
    SELECT
        *,
        exp(
            (alpha - 1) * ln(normal_sf(-score)) + (beta - 1) * ln(normal_sf(score)) - score * score / 2
            + lgamma(alpha + beta) - lgamma(alpha) - lgamma(beta)
        ) AS weight,
        40 * (lo_score - score) AS to_lo,
        40 * (hi_score - score) AS to_hi
    FROM (SELECT *, -normal_isf(lo) AS lo_score, -normal_isf(hi) AS hi_score FROM quantiles)
    JOIN scales USING (game, trait)
),

in_units AS (
    SELECT
        game, player_id, reader_id, trait,
        sum(weight * value) / sum(weight) AS estimate,
        arg_max(value + if(stepped, round(to_lo), to_lo) * (next_value - value), score) FILTER (to_lo >= 0) AS lo,
        arg_max(value + if(stepped, round(to_hi), to_hi) * (next_value - value), score) FILTER (to_hi >= 0) AS hi
    FROM steps
    GROUP BY game, player_id, reader_id, trait
)

SELECT
    game, player_id, reader_id, trait,
    coalesce(u.estimate, alpha / (alpha + beta)) AS estimate,
    coalesce(u.lo, q.lo) AS lo,
    coalesce(u.hi, q.hi) AS hi
FROM quantiles AS q
LEFT JOIN in_units AS u USING (game, player_id, reader_id, trait)
