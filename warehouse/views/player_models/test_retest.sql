-- Whether a person gets the same reading from one session as from another: one row per game, reader and
-- trait. It takes the imported players with two or more sessions, and needs 5 of them.
-- players: Those who count.
-- sessions: Their sessions.
-- reliability: The intraclass correlation for a single session, ICC(1,1). A drift between sessions counts as error.
-- reliability_lo: Lower end of its 95% interval, from the F distribution.
-- reliability_hi: Upper end.

WITH people AS (
    SELECT game, reader_id, trait, count(*) AS k, avg(estimate) AS mean, var_samp(estimate) AS variance
    FROM current_readings
    WHERE split = 'imported'
    GROUP BY game, reader_id, trait, player_id
    HAVING k > 1
),

squares AS (
    SELECT
        game, reader_id, trait,
        count(*) AS players,
        sum(k)::BIGINT AS sessions,
        (sessions - sum(k * k) / sessions) / (players - 1) AS usual_k,
        sum(k * pow(mean - grand_mean, 2)) / (players - 1)
            / nullif(sum((k - 1) * variance) / (sessions - players), 0) AS f
    FROM (
        SELECT *, sum(k * mean) OVER everyone / sum(k) OVER everyone AS grand_mean
        FROM people
        WINDOW everyone AS (PARTITION BY game, reader_id, trait)
    )
    GROUP BY game, reader_id, trait
    HAVING players >= 5
)

SELECT
    game, reader_id, trait, players, sessions,
    intraclass(f, usual_k) AS reliability,
    intraclass(f / f_quantile(players - 1, sessions - players, z95()), usual_k) AS reliability_lo,
    intraclass(f * f_quantile(sessions - players, players - 1, z95()), usual_k) AS reliability_hi
FROM squares
