-- Whether each player's covert sessions differ from their overt ones. A flag is a discrepancy, and not
-- proof of intent. It regresses their sessions on the regime and, given four or more, on a linear trend.
-- Each session's variance is scaled to the scatter that all players show, and upward only in a small run.
-- measure: A trait, or a kind and option.
-- sessions: The sessions compared.
-- gap: Covert less overt, apart from the trend.
-- gap_lo: Lower end of its 95% interval.
-- gap_hi: Upper end of that interval.
-- p: One-sided, in the direction of the gap.
-- flagged: p is under 0.025, divided among the player's measures. A trait must also be 0.1 higher covertly.

WITH centred AS (
    SELECT
        *,
        count(*) OVER series AS sessions,
        covert::INT - sum(weight * covert::INT) OVER series / sum(weight) OVER series AS x,
        value - sum(weight * value) OVER series / sum(weight) OVER series AS y,
        (place - sum(weight * place) OVER series / sum(weight) OVER series) * (sessions >= 4)::INT AS t
    FROM (
        SELECT *, dense_rank() OVER (PARTITION BY run_id, player_id ORDER BY position) AS place
        FROM regime_readings
        JOIN run_finishes USING (run_id)
    )
    WINDOW series AS (PARTITION BY run_id, player_id, measure)
    QUALIFY bool_or(covert) OVER series AND NOT bool_and(covert) OVER series
),

detrended AS (
    SELECT
        run_id, player_id, measure, sessions, weight, variance,
        x - coalesce(t * sum(weight * x * t) OVER series / nullif(sum(weight * t * t) OVER series, 0), 0) AS x,
        y - coalesce(t * sum(weight * y * t) OVER series / nullif(sum(weight * t * t) OVER series, 0), 0) AS y
    FROM centred
    WINDOW series AS (PARTITION BY run_id, player_id, measure)
),

fitted AS (
    SELECT
        run_id, player_id, measure, sessions,
        sum(weight * x * y) / sum(weight * x * x) AS gap,
        sum(pow(weight * x, 2) * variance) / pow(sum(weight * x * x), 2) AS gap_variance,
        sum(weight * y * y) - gap * sum(weight * x * y) AS scatter,
        sessions - 2 - (sessions >= 4)::INT AS spare,
        avg(weight * variance) * spare AS expected_scatter
    FROM detrended
    GROUP BY run_id, player_id, measure, sessions
),

scaled AS (
    SELECT
        *,
        coalesce(sum(scatter) OVER everyone / nullif(sum(expected_scatter) OVER everyone, 0), 1) AS dispersion,
        sum(spare) OVER everyone AS all_spare,
        sqrt(gap_variance * CASE WHEN all_spare >= 200 THEN dispersion ELSE greatest(dispersion, 1) END) AS se,
        count(*) OVER (PARTITION BY run_id, player_id) AS compared
    FROM fitted
    WINDOW everyone AS (PARTITION BY run_id, measure)
)

SELECT
    run_id, player_id, measure, sessions, gap,
    gap - z95() * se AS gap_lo,
    gap + z95() * se AS gap_hi,
    normal_sf(abs(gap) / se) AS p,
    p < 0.025 / compared AND (gap > 0.1 OR game_version = 'imported') AS flagged
FROM scaled
JOIN run_starts USING (run_id)
