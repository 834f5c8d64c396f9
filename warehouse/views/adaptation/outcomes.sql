-- How each session of a game with a challenge went, whether it was simulated, played live or imported.
-- started_at: Wall-clock start, if there is one.
-- position: For an imported one, its order of first appearance in the logs.
-- difficulty: What its level was set to or ordered at. NULL for a level from elsewhere.
-- plain: Whether it was the standard level.
-- pace: The mean pace of a paced level.
-- minutes: Its length.
-- value: The challenge's measure: in the shooter, hits a minute.
-- lost: Whether it ended in the challenge's losing outcome, in any case.
-- in_band: Whether it was not lost, and its value is inside the band. NULL if it has no value.
-- flow_score: 0 inside the band, up to 1 outside it, and from 1 to 2 for a loss. Lower is better.

WITH ordered AS (
    SELECT level, min(target) AS target
    FROM (SELECT level, target FROM generated_levels UNION ALL SELECT level, difficulty FROM live_levels)
    GROUP BY level
),

played AS (
    SELECT
        s.session_id, s.game, s.game_version, player_id, started_at, level, duration_s, cap_s, outcome,
        CASE
            WHEN level = 'standard' THEN usual
            ELSE coalesce(target, try_cast(regexp_extract(level, '^difficulty-([0-9.]+)$', 1) AS DOUBLE))
        END AS difficulty,
        m.value / if(a_minute, duration_s / 60, 1) AS value
    FROM sessions AS s
    JOIN challenges USING (game, game_version)
    LEFT JOIN ordered USING (level)
    LEFT JOIN (SELECT game, game_version, level, json_extract(spec, '$.cap_s')::DOUBLE AS cap_s FROM levels)
        USING (game, game_version, level)
    LEFT JOIN (SELECT session_id, value FROM measures SEMI JOIN challenges USING (game, game_version, measure)) AS m
        USING (session_id)
    WHERE source = 'simulated' OR (source <> 'imported' AND outcome <> 'ABANDONED')
    UNION ALL BY NAME
    SELECT
        session_id, game, 'imported' AS game_version, player_id,
        min(started_at) AS started_at,
        min(position) AS position,
        arg_max_null(outcome, position) AS outcome,
        arg_max(difficulty, position) AS difficulty,
        arg_max(value, position) AS value
    FROM imported_outcomes
    GROUP BY session_id, game, player_id
),

judged AS (
    SELECT
        played.*,
        coalesce(lower(outcome) = lower(lost), false) AS is_lost,
        (value - band_hi) / if(a_minute, band_hi, band_hi - band_lo) AS above,
        (band_lo - value) / if(a_minute, band_lo, band_hi - band_lo) AS below
    FROM played
    LEFT JOIN challenges USING (game, game_version)
)

SELECT
    session_id, game, game_version, player_id, started_at, position, level, difficulty,
    coalesce(level = 'standard', false) AS plain,
    pace,
    duration_s / 60 AS minutes,
    value,
    is_lost AS lost,
    NOT is_lost AND above <= 0 AND below <= 0 AS in_band,
    CASE
        WHEN is_lost THEN 1 + coalesce((cap_s - duration_s) / cap_s, 0.5)
        WHEN above IS NOT NULL THEN least(1, greatest(above, below, 0))
    END AS flow_score
FROM judged
LEFT JOIN (
    SELECT session_id, avg(value) / 100 AS pace FROM events WHERE kind = 'pace' AND game = 'shooter' GROUP BY session_id
) USING (session_id)
