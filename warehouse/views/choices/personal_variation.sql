-- Whether players differ in each random intercept and random slope of the choice model, and how reliably. There is
-- one row per run, basis and effect. An F test compares the variance of the players' values with what session
-- effects and sampling error would give. Players with under 4 offers are left out, and the test needs 5 players.
-- source: What a random slope is on: `attribute`, `state` or `previous choice`. It is NULL for the option's random
--   intercept.
-- offers: The harmonic mean of the players' numbers of offers.
-- sessions: The harmonic mean of the players' numbers of sessions.
-- reliability: The share of the variance between players' whole records that reflects true differences between
--   them.
-- reliability_lo: The lower end of the 95% interval for `reliability`, from the F distribution.
-- reliability_hi: The upper end of the 95% interval for `reliability`, from the F distribution.
-- player_share: The share of the variance of a single session's value that is due to the player.
-- session_share: The share of that variance that is due to the session effect. All three shares are NULL if player
--   and session cannot be told apart.
-- chance_share: The share of that variance that is sampling error.
-- verdict: `reliable` if the reliability is shown to exceed 0.8, `differs` if it is shown to exceed 0, and
--   otherwise `not shown`. The level is 2.5%, divided among the run's rows. Without repeated sessions a difference
--   is `trait or mood`, which means that it may be a session effect.

WITH summed AS (
    SELECT
        run_id, basis, source, response, kind, option,
        count(*) AS players,
        count(*) / sum(1 / offered) AS offers,
        count(*) / sum(1 / e.sessions) AS sessions,
        sum(e.sessions - 1) >= 5 AND (basis = 'raw' OR count(mood) > 0) AS by_session,
        sum(weight * value * value) - pow(sum(weight * value), 2) / sum(weight) AS scatter,
        sum(weight * error) - sum(weight * weight * error) / sum(weight) AS expected,
        -- Satterthwaite's degrees of freedom, since a few players may carry most of the weight.
        pow(sum(weight * error), 2) / nullif(sum(pow(weight * error, 2)), 0) - 1 AS m,
        if(by_session, sum(e.sessions - 1), sum(offered - 1)) AS n,
        sum(weight * error) / sum(weight) AS usual_error,
        sum(weight * error * e.sessions) / sum(weight) AS session_error,
        least(avg(mood), session_error) AS session_effect_variance
    FROM personal_evidence AS e
    JOIN run_finishes USING (run_id)
    WHERE offered >= 4
    GROUP BY run_id, basis, source, response, kind, option
),

tested AS (
    SELECT
        *,
        CASE WHEN players >= 5 AND m >= 3 THEN greatest(scatter, 1e-12) / nullif(expected, 0) END AS f,
        0.025 / count(f) OVER (PARTITION BY run_id, basis) AS level,
        CASE WHEN by_session AND f > 0 AND basis = 'adjusted' THEN usual_error * greatest(f - 1, 0) END AS own
    FROM summed
)

SELECT
    run_id, basis, source, response, kind, option, players, offers, sessions,
    reliability_of(f) AS reliability,
    reliability_of(f / f_quantile(m, n, z95())) AS reliability_lo,
    reliability_of(f * f_quantile(n, m, z95())) AS reliability_hi,
    own / (own + session_error) AS player_share,
    session_effect_variance / (own + session_error) AS session_share,
    (session_error - session_effect_variance) / (own + session_error) AS chance_share,
    CASE
        WHEN f IS NULL OR f_sf(f, m, n) >= level THEN 'not shown'
        WHEN NOT by_session THEN 'trait or mood'
        -- A reliability of 0.8 is a variance ratio of 5.
        WHEN f_sf(f / 5, m, n) < level THEN 'reliable'
        ELSE 'differs'
    END AS verdict,
    game
FROM tested
JOIN (SELECT run_id, game FROM run_starts) USING (run_id)
