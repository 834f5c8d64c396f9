-- The regression behind `regime_discrepancies`: one row per run, player and measure. Each player's sessions are
-- regressed on the regime and, given four or more, on a linear trend. A session's variance is its sampling variance
-- plus that of a session effect (a random effect), which longer play does not reduce and which may be larger in one
-- regime.
-- measure: A trait, or a kind of decision and an option.
-- sessions: The number of sessions that were compared.
-- switches: The number of times that the regime changes from one session to the next.
-- leads: Among the sittings that include both regimes, how many more begin with one regime than with the other.
-- gap: The covert value minus the overt value, adjusted for the trend.
-- gap_variance: The variance of `gap`, for a player whose session effects are as large as the population's.
-- spare: The residual degrees of freedom.
-- scatter: The weighted sum of squared residuals, divided by what sampling error and the usual session effects
--   would give.

WITH readings AS (
    SELECT
        run_id, player_id, measure, covert, value, variance,
        -- A session effect acts on the log odds, and so moves a rate p in proportion to p(1 - p).
        if(game_version = 'imported', pow(variance * weight, 2), 1) AS scale,
        dense_rank() OVER (PARTITION BY run_id, player_id ORDER BY position) AS place,
        covert <> lag(covert) OVER (series ORDER BY position) AS switched,
        if(game_version = 'imported' AND row_number() OVER (sitting ORDER BY r.position) = 1
           AND bool_or(covert) OVER sitting AND NOT bool_and(covert) OVER sitting, 2 * covert::INT - 1, 0) AS led,
        weight AS offers, game_version = 'imported' AS is_rate
    FROM regime_readings AS r
    LEFT JOIN (SELECT session_id, name FROM imported_sessions) USING (session_id)
    JOIN run_finishes USING (run_id)
    JOIN run_starts USING (run_id)
    WINDOW series AS (PARTITION BY run_id, player_id, measure), sitting AS (PARTITION BY run_id, player_id, measure, name)
    QUALIFY bool_or(covert) OVER series AND NOT bool_and(covert) OVER series
),

-- A first estimate of the session effects' variance (DerSimonian and Laird, 1986). It ignores the trend, and is used
-- only to set the weights.
rough AS (
    SELECT run_id, measure, greatest(sum(excess) / nullif(sum(reach), 0), 0) AS session_variance
    FROM (
        SELECT
            run_id, measure,
            sum(value * value / variance) - pow(sum(value / variance), 2) / sum(1 / variance) - (count(*) - 1) AS excess,
            sum(scale / variance) - sum(scale / variance / variance) / sum(1 / variance) AS reach
        FROM readings
        GROUP BY run_id, player_id, measure, covert
        HAVING count(*) > 1
    )
    GROUP BY run_id, measure
),

centred AS (
    SELECT
        *,
        count(*) OVER series AS sessions,
        covert::INT - sum(w * covert::INT) OVER series / sum(w) OVER series AS x,
        value - sum(w * value) OVER series / sum(w) OVER series AS y,
        (place - sum(w * place) OVER series / sum(w) OVER series) * (sessions >= 4)::INT AS t
    FROM (
        SELECT *, if(is_rate, 1 / (variance + coalesce(session_variance, 0) * scale), offers) AS w
        FROM readings
        LEFT JOIN rough USING (run_id, measure)
    )
    WINDOW series AS (PARTITION BY run_id, player_id, measure)
),

detrended AS (
    SELECT
        run_id, player_id, measure, sessions, switched, led, covert, w, variance, scale,
        t / nullif(sum(w * t * t) OVER series, 0) AS slope,
        x - coalesce(slope * sum(w * x * t) OVER series, 0) AS x,
        y - coalesce(slope * sum(w * y * t) OVER series, 0) AS y,
        w / sum(w) OVER series + coalesce(w * slope * t, 0) AS leverage
    FROM centred
    WINDOW series AS (PARTITION BY run_id, player_id, measure)
),

fitted AS (
    SELECT
        *,
        sessions - 2 - (sessions >= 4)::INT AS spare,
        sum(w * x * x) OVER series AS information,
        sum(w * x * y) OVER series / information AS gap,
        w * pow(y - gap * x, 2) * sign(spare) AS square,
        w * (1 - leverage - w * x * x / information) * sign(spare) AS left_over
    FROM detrended
    WINDOW series AS (PARTITION BY run_id, player_id, measure)
),

-- Each regime's variance of session effects is shrunk toward the pooled one, with the weight of twenty sessions.
with_session_effects AS (
    SELECT
        *,
        20 * avg(left_over * scale) OVER everyone AS borrowed,
        sum(square - left_over * variance) OVER everyone / nullif(sum(left_over * scale) OVER everyone, 0) AS pooled,
        variance + scale * greatest(
            (sum(square - left_over * variance) OVER regime + borrowed * pooled)
                / nullif(sum(left_over * scale) OVER regime + borrowed, 0),
            0
        ) AS whole_variance
    FROM fitted
    WINDOW everyone AS (PARTITION BY run_id, measure), regime AS (PARTITION BY run_id, measure, covert)
)

SELECT
    run_id, player_id, measure, sessions,
    count(*) FILTER (switched) AS switches,
    abs(sum(led)) AS leads,
    any_value(gap) AS gap,
    sum(pow(w * x / information, 2) * whole_variance) AS gap_variance,
    spare,
    sum(square) / nullif(sum(left_over * whole_variance), 0) AS scatter,
    game
FROM with_session_effects
JOIN (SELECT run_id, game FROM run_starts) USING (run_id)
GROUP BY run_id, game, player_id, measure, sessions, spare
