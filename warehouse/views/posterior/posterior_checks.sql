-- Each posterior of a finished run compared with the true value: one row per run, reader, session and trait that
-- was observed.
-- level_group: The kind of level, if the run recorded it: `standard`, `generated` or `probe`.
-- length_s: The level's time limit, in seconds.
-- family: The family of the bot that played.
-- covered: Whether the 90% credible interval contains the true value.
-- width: The width of that interval.
-- rank: The number of the posterior's nine deciles that lie below the true value.
-- contraction: Posterior contraction: 1 minus the ratio of the posterior's variance to the prior's.
-- z: The estimate's error, in posterior standard deviations.

WITH caps AS (
    SELECT game, game_version, level, json_extract(spec, '$.cap_s')::DOUBLE AS length_s FROM levels
),

scales AS (
    SELECT game, game_version, trait, prior_mean <> 0.5 OR abs(12 * prior_sd * prior_sd - 1) > 1e-9 AS own_units
    FROM traits
),

checked AS (
    SELECT
        *,
        truth.value AS t,
        alpha * beta / (pow(alpha + beta, 2) * (alpha + beta + 1)) AS variance
    FROM posteriors
    JOIN readings USING (run_id, reader_id, split, session_id, trait)
    JOIN truth USING (session_id, trait)
)

SELECT
    run_id, reader_id, split, session_id, trait,
    arm AS level_group,
    length_s,
    policy AS family,
    t BETWEEN lo AND hi AS covered,
    hi - lo AS width,
    list_position(list_sort(list_append(deciles, t::FLOAT)), t::FLOAT) - 1 AS rank,
    1 - 12 * variance AS contraction,
    -- `beta_quantile` is a subquery, which runs for every row whatever the CASE says. A NULL shape makes it return at once.
    (estimate - t) / sqrt(variance) / CASE WHEN own_units
        THEN (hi - lo) / (beta_quantile(if(own_units, alpha, NULL), beta, z90())
            - beta_quantile(if(own_units, alpha, NULL), beta, -z90()))
        ELSE 1
    END AS z
FROM checked
JOIN run_sessions USING (run_id, split, session_id)
JOIN sessions USING (session_id)
JOIN caps USING (game, game_version, level)
JOIN scales USING (game, game_version, trait)
