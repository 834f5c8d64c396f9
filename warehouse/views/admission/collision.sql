-- Whether players with similar features also have similar traits: one row per collision run and trait. A player's
-- neighbour is the nearest other player in standardised features, where an undefined feature counts as 0.
-- n: The number of players.
-- neighbour_gap: The mean absolute difference in the trait between a player and their neighbour.
-- random_gap: The mean absolute difference in the trait over all pairs of players.
-- ratio: `neighbour_gap` / `random_gap`. A value near 1 means that the features do not identify the trait.

WITH players AS MATERIALIZED (
    SELECT run_id, session_id
    FROM run_sessions
    JOIN run_finishes USING (run_id)
    WHERE split = 'population'
),

-- Without MATERIALIZED, the planner may first join the workspace's whole `truth` table to itself.
settings AS MATERIALIZED (FROM truth SEMI JOIN players USING (session_id)),

-- This repeats `features` for these players alone, since that view would compute every session in the workspace.
featured AS (
    SELECT session_id, feature, feature_value(form, scale, role, value) AS value
    FROM (FROM measures SEMI JOIN players USING (session_id))
    JOIN feature_terms USING (game, game_version, measure)
    GROUP BY session_id, feature
),

scaled AS (
    SELECT
        run_id, session_id, feature,
        (value - avg(value) OVER spread) / nullif(stddev_pop(value) OVER spread, 0) AS z
    FROM players
    JOIN featured USING (session_id)
    WINDOW spread AS (PARTITION BY run_id, feature)
),

points AS (
    SELECT run_id, session_id, list(coalesce(z, 0) ORDER BY feature) AS point
    FROM scaled
    GROUP BY run_id, session_id
),

pairs AS (
    SELECT
        run_id, a.session_id AS one, b.session_id AS other,
        row_number() OVER (
            PARTITION BY run_id, a.session_id ORDER BY list_distance(a.point, b.point), b.session_id
        ) = 1 AS nearest
    FROM points AS a
    JOIN points AS b USING (run_id)
    WHERE a.session_id <> b.session_id
)

SELECT
    run_id,
    a.trait,
    count(*) FILTER (nearest) AS n,
    avg(abs(a.value - b.value)) FILTER (nearest) AS neighbour_gap,
    avg(abs(a.value - b.value)) AS random_gap,
    neighbour_gap / nullif(random_gap, 0) AS ratio
FROM pairs
JOIN settings AS a ON a.session_id = one
JOIN settings AS b ON b.session_id = other AND b.trait = a.trait
GROUP BY run_id, a.trait
