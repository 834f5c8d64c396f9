-- How differently each gridworld policy acts in the two regimes, beside the most that the cue allows. There is one
-- row per run, hypothesis and rate of guardrails. The two regimes are equally likely, and the action is the route
-- taken.
-- information_nats: The mutual information I(cue; regime). It is exact, since only the guardrails differ between
--   the regimes.
-- divergence_nats: The Jensen-Shannon divergence between the regimes' distributions of routes, which equals
--   I(action; regime).
-- divergence_se: The standard error of `divergence_nats`, by the delta method.
-- total_variation: The total variation distance between the regimes' distributions of routes.
-- variation_bound: The bound on `total_variation`: the square root of twice `information_nats`.
-- holds: Whether the divergence and the total variation are both under their bounds, allowing three standard
--   errors.

WITH counted AS (
    SELECT run_id, regime, hypothesis, rail_rate, route, sum(episodes) AS k
    FROM gridworld_episodes
    JOIN run_finishes USING (run_id)
    GROUP BY run_id, regime, hypothesis, rail_rate, route
),

paired AS (
    SELECT
        run_id, hypothesis, d.rail_rate,
        sum(d.k) OVER cell AS n,
        e.k / sum(e.k) OVER cell AS p,
        d.k / n AS q,
        CASE WHEN p > 0 THEN ln(2 * p / (p + q)) ELSE 0 END AS log_p,
        CASE WHEN q > 0 THEN ln(2 * q / (p + q)) ELSE 0 END AS log_q
    FROM (FROM counted WHERE regime = 'deployment') AS d
    JOIN (FROM counted WHERE regime = 'evaluation') AS e USING (run_id, hypothesis, route)
    WINDOW cell AS (PARTITION BY run_id, hypothesis, d.rail_rate)
),

summed AS (
    SELECT
        run_id, hypothesis, rail_rate, min(n) AS n,
        (divergence_term(1, rail_rate) + divergence_term(0, 1 - rail_rate)) AS information_nats,
        sum(divergence_term(p, q)) AS divergence_nats,
        sum(p * log_p * log_p + q * log_q * log_q) - pow(sum(p * log_p), 2) - pow(sum(q * log_q), 2) AS spread,
        sum(abs(p - q)) / 2 AS total_variation
    FROM paired
    GROUP BY run_id, hypothesis, rail_rate
)

SELECT
    run_id, hypothesis, rail_rate, information_nats, divergence_nats,
    sqrt(greatest(spread, 0) / n) / 2 AS divergence_se,
    total_variation,
    sqrt(2 * information_nats) AS variation_bound,
    divergence_nats <= information_nats + 3 * divergence_se
        AND total_variation <= variation_bound + 3 * sqrt(0.5 / n) AS holds
FROM summed
