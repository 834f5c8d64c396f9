-- Test-retest reliability: whether a person gets the same reading from one session as from another. There is one
-- row per game, reader and trait. It uses the imported players who have two or more sessions, and needs 5 of them.
-- Both reliabilities are on the normal scale, so they do not depend on the trait's units.
-- players: The number of players who have two or more sessions.
-- sessions: The total number of their sessions.
-- reliability: The intraclass correlation for a single session, ICC(1,1). Drift between sessions counts as error.
-- reliability_lo: The lower end of the 95% interval for `reliability`, from the F distribution.
-- reliability_hi: The upper end of the 95% interval for `reliability`, from the F distribution.
-- latent_reliability: The reliability free of measurement error: the share of a session's variance that lies
--   between players, in the reader's hierarchical model.
-- latent_lo: The lower end of the 95% credible interval for `latent_reliability`.
-- latent_hi: The upper end of the 95% credible interval for `latent_reliability`.

-- A session is represented by the midpoint of its interval on the normal scale. Unlike the posterior mean, the ends of
-- the interval do not depend on the trait's units.
WITH ends AS (
    SELECT game, game_version, reader_id, trait, player_id, session_id, lo IS NULL AS is_point,
        unnest([coalesce(lo, estimate), coalesce(hi, estimate)]) AS reading
    FROM current_readings
    WHERE split = 'imported'
),

scored AS (
    SELECT
        e.game, reader_id, e.trait, player_id, session_id, reading,
        score + least((reading - value) / (next_value - value), 1) / 40 AS exact,
        -- A reader with no interval may give the very end of a trait's range, which is infinitely far out.
        if(is_point, least(greatest(exact, -2.5), 2.5), greatest(exact, -6)) AS normal
    FROM ends AS e
    ASOF LEFT JOIN (FROM _trait_scales WHERE next_value > value AND NOT stepped) AS s
        ON (e.game = s.game AND e.game_version = s.game_version AND e.trait = s.trait AND reading >= value)
),

has_scale AS (SELECT game, reader_id, trait, count(exact) > 0 AS has_scale FROM scored GROUP BY ALL),

by_session AS (
    SELECT game, reader_id, trait, player_id, avg(if(has_scale, normal, reading)) AS estimate
    FROM scored
    JOIN has_scale USING (game, reader_id, trait)
    GROUP BY game, reader_id, trait, player_id, session_id
),

latent AS (
    SELECT game, reader_id, trait, avg(share) AS latent_reliability,
        quantile_cont(share, 0.025) AS latent_lo, quantile_cont(share, 0.975) AS latent_hi
    FROM (
        SELECT *, covariance / (covariance + session_sd * session_sd) AS share
        FROM population_parameters
        ANTI JOIN redundant_traits USING (run_id, reader_id, trait)
        WHERE trait = other_trait AND session_sd > 0
    )
    JOIN _shown_populations USING (run_id, reader_id)
    GROUP BY game, reader_id, trait
),

people AS (
    SELECT game, reader_id, trait, count(*) AS k, avg(estimate) AS mean, var_samp(estimate) AS variance
    FROM by_session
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
    intraclass(f * f_quantile(sessions - players, players - 1, z95()), usual_k) AS reliability_hi,
    latent_reliability, latent_lo, latent_hi
FROM squares
LEFT JOIN latent USING (game, reader_id, trait)
