-- Each imported player's rate of taking each option, compared with the rate of all other players. There is one row
-- per game, player and option that the player was offered at least 10 times.
-- offered: The number of decisions in which the option was on offer.
-- taken: The number of decisions in which it was chosen.
-- sessions: The number of sessions in which it was on offer. With only one, a difference may be a session effect.
-- rate: `taken` / `offered`.
-- others_rate: The same rate for all other players together.
-- least_gap: How far `others_rate` lies outside the 90% interval for the player's rate, after allowing one standard
--   error for `others_rate` itself.
-- p: The two-sided p-value for no difference. It is a likelihood-ratio test on the effective offers, referred to
--   Student's t.
-- holds_up: Whether `p` passes Benjamini and Hochberg's procedure at a false discovery rate of 5%, among all the
--   game's rows.

WITH beside AS (
    SELECT
        game, player_id, kind, option, offered, taken, sessions, rate, lo, hi,
        effective_offers AS own,
        sum(effective_offers) OVER everyone - own AS others,
        (sum(taken) OVER everyone - taken) / nullif(sum(offered) OVER everyone - offered, 0) AS others_rate
    FROM tendencies
    SEMI JOIN log_population USING (game, player_id)
    WHERE game_version = 'imported'
    WINDOW everyone AS (PARTITION BY game, kind, option)
),

tested AS (
    SELECT
        *,
        (rate * own + others_rate * others) / (own + others) AS usual,
        abs(own * deviance(rate, usual) + others * deviance(others_rate, usual)) AS ratio
    FROM beside
    WHERE offered >= 10 AND others_rate IS NOT NULL
),

-- A single session cannot show its own session effect or autocorrelation. The overdispersion among 20 or more players
-- stands in for them: the upper quartile of their ratios, over that of chi-squared with one degree of freedom (1.3233).
scaled AS (
    SELECT *, 2 * student_sf(sqrt(ratio / CASE
        WHEN sessions > 1 THEN 1
        WHEN count(*) OVER everyone >= 20 THEN greatest(quantile_cont(ratio, 0.75) OVER everyone / 1.3233, 1)
    END), if(sessions > 1, 100, 30)) AS p
    FROM tested
    WINDOW everyone AS (PARTITION BY game, kind, option)
)

SELECT
    game, player_id, kind, option, offered, taken, sessions, rate, others_rate,
    greatest(lo - wilson(others_rate, others, 1, 1), wilson(others_rate, others, 1, -1) - hi) AS least_gap,
    p,
    coalesce(p <= max(p) FILTER (passes) OVER (PARTITION BY game), false) AS holds_up
FROM (SELECT *, p <= 0.05 * cume_dist() OVER (PARTITION BY game ORDER BY p) AS passes FROM scaled)
