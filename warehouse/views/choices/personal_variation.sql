-- Whether players differ, and how reliably, in each random intercept and slope. It sets the scatter of their
-- values against what session effects and chance would give. Players with under 4 offers are left out, and it needs 5.
-- source: `attribute`, `state` or `previous choice`. NULL for the option's random intercept.
-- offers: The harmonic mean of their offers.
-- sessions: The harmonic mean of their sessions.
-- reliability: The share of the scatter in whole records that is the players' own.
-- reliability_lo: Lower end of its 95% interval, from the F distribution.
-- reliability_hi: Upper end of that interval.
-- player_share: The share of the variation in one session's value that is the player.
-- session_share: The share that is the session. NULL, with the other two, if the two cannot be told apart.
-- chance_share: The rest.
-- verdict: `reliable` if the reliability is shown to exceed 0.8, `differs` if it is shown to exceed 0, and otherwise `not shown`, at 2.5% shared among the run's rows. Without repeated sessions, a difference is `trait or mood`.

WITH evidence AS (
    SELECT run_id, basis, source, response, kind, option, offered, sessions, value, error, weight, mood
    FROM personal_evidence
    UNION ALL BY NAME
    -- A run that stored only odd and even offers says nothing of sessions.
    SELECT
        run_id, basis, kind, option, odd_offered + even_offered AS offered, 1 AS sessions, 1 AS weight,
        (odd + even) / 2 AS value, pow(odd - even, 2) / 4 AS error
    FROM (
        SELECT
            *,
            (odd_taken - odd_expected * (basis = 'adjusted')::INT) / odd_offered AS odd,
            (even_taken - even_expected * (basis = 'adjusted')::INT) / nullif(even_offered, 0) AS even
        FROM tendency_fits
        ANTI JOIN (SELECT DISTINCT run_id FROM personal_evidence) USING (run_id)
        CROSS JOIN (VALUES ('raw'), ('adjusted')) AS bases (basis)
    )
),

summed AS (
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
        least(avg(mood), session_error) AS usual_mood
    FROM evidence AS e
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
    usual_mood / (own + session_error) AS session_share,
    (session_error - usual_mood) / (own + session_error) AS chance_share,
    CASE
        WHEN f IS NULL OR f_sf(f, m, n) >= level THEN 'not shown'
        WHEN NOT by_session THEN 'trait or mood'
        WHEN f_sf(f / 5, m, n) < level THEN 'reliable'
        ELSE 'differs'
    END AS verdict,
    game
FROM tested
JOIN (SELECT run_id, game FROM run_starts) USING (run_id)
