-- The step behind `regime_discrepancies`: each player's sessions regressed on the regime and, given four or
-- more, on a linear trend. A session's variance is its own chance plus a mood, which longer play does not reduce.
-- measure: A trait, or a kind and option.
-- sessions: The sessions compared.
-- switches: How often the regime changes from one of them to the next.
-- gap: Covert less overt, apart from the trend.
-- gap_variance: Its variance, for a player whose moods are like everyone's.
-- spare: The degrees of freedom that the regression leaves.
-- scatter: The sum of its weighted squared residuals, over what chance and the usual mood would give.

WITH readings AS (
    SELECT
        run_id, player_id, measure, covert, value, variance,
        -- A mood moves log odds, and so moves a rate p in proportion to p(1 - p).
        if(game_version = 'imported', pow(variance * weight, 2), 1) AS scale,
        dense_rank() OVER (PARTITION BY run_id, player_id ORDER BY position) AS place,
        covert <> lag(covert) OVER (series ORDER BY position) AS switched,
        weight AS offers, game_version = 'imported' AS is_rate
    FROM regime_readings
    JOIN run_finishes USING (run_id)
    JOIN run_starts USING (run_id)
    WINDOW series AS (PARTITION BY run_id, player_id, measure)
    QUALIFY bool_or(covert) OVER series AND NOT bool_and(covert) OVER series
),

-- A first estimate of the mood, which ignores the trend and only sets the weights (DerSimonian and Laird, 1986).
rough AS (
    SELECT run_id, measure, greatest(sum(excess) / nullif(sum(reach), 0), 0) AS rough_mood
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
        SELECT *, if(is_rate, 1 / (variance + coalesce(rough_mood, 0) * scale), offers) AS w
        FROM readings
        LEFT JOIN rough USING (run_id, measure)
    )
    WINDOW series AS (PARTITION BY run_id, player_id, measure)
),

detrended AS (
    SELECT
        run_id, player_id, measure, sessions, switched, w, variance, scale,
        t / nullif(sum(w * t * t) OVER series, 0) AS slope,
        x - coalesce(slope * sum(w * x * t) OVER series, 0) AS x,
        y - coalesce(slope * sum(w * y * t) OVER series, 0) AS y,
        w / sum(w) OVER series + coalesce(w * slope * t, 0) AS leverage
    FROM centred
    WINDOW series AS (PARTITION BY run_id, player_id, measure)
),

fitted AS (
    SELECT
        run_id, player_id, measure, sessions,
        count(*) FILTER (switched) AS switches,
        sessions - 2 - (sessions >= 4)::INT AS spare,
        sum(w * x * x) AS information,
        sum(w * x * y) / information AS gap,
        (sum(w * y * y) - gap * sum(w * x * y)) * sign(spare) AS squares,
        sum(pow(w * x, 2) * variance) / information AS chance_in_gap,
        sum(pow(w * x, 2) * scale) / information AS mood_in_gap,
        (sum(w * variance * (1 - leverage)) - chance_in_gap) * sign(spare) AS chance_left,
        (sum(w * scale * (1 - leverage)) - mood_in_gap) * sign(spare) AS mood_left
    FROM detrended
    GROUP BY run_id, player_id, measure, sessions
),

moody AS (
    SELECT *, greatest(sum(squares - chance_left) OVER everyone / nullif(sum(mood_left) OVER everyone, 0), 0) AS mood
    FROM fitted
    WINDOW everyone AS (PARTITION BY run_id, measure)
)

SELECT
    run_id, player_id, measure, sessions, switches, gap,
    (chance_in_gap + mood * mood_in_gap) / information AS gap_variance,
    spare,
    greatest(squares, 0) / nullif(chance_left + mood * mood_left, 0) AS scatter
FROM moody
