-- Each imported player's rate of each option, beside that of all the others. It takes those with 10 offers or more.
-- offered: Decisions in which it was on offer.
-- taken: Those in which it was chosen.
-- sessions: Those in which it was on offer. With one, a difference may be a mood.
-- rate: taken / offered.
-- others_rate: The same for everyone else together.
-- least_gap: How far the others' rate lies outside the 90% interval of theirs, less that rate's own margin.
-- p: The two-sided chance of such a gap: a likelihood ratio on effective offers, with the tails of Student's t.
-- holds_up: Whether p passes Benjamini and Hochberg's test at 5%, among all the game's rows.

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

-- One session cannot show its own mood or streaks, so the usual ratio among 20 or more players stands in for them.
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
