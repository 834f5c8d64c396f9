-- One row per session of a game that has a challenge, with how the session went. It covers simulated, live and
-- imported sessions.
-- started_at: The wall-clock time at which the session started, if it is known.
-- position: For an imported session, its order of first appearance in the logs.
-- difficulty: The difficulty that the level was set to or generated for. It is NULL for any other level.
-- plain: Whether the level was the standard one.
-- pace: For a level that adjusts its fire during play, the mean multiplier on its rate of fire.
-- minutes: The length of the session.
-- value: The session's value of the challenge's measure. In the shooter, that is hits a minute.
-- lost: Whether the session ended in the challenge's losing outcome. Upper and lower case count as the same.
-- in_band: Whether the session was not lost and its value is inside the flow band. It is NULL if the value is
--   missing. If the measure is a yes or no, its rate in `replayed_rates` is judged instead, and no session is lost.
-- flow_score: How far the session was from the flow band: 0 inside it, up to 1 outside it, and from 1 to 2 for a
--   loss. Lower is better.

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
        coalesce(lower(outcome) = lower(lost) AND NOT is_yes_or_no, false) AS is_lost,
        if(is_yes_or_no, win_rate, value) AS amount,
        (amount - band_hi) / if(a_minute, band_hi, band_hi - band_lo) AS above,
        (band_lo - amount) / if(a_minute, band_lo, band_hi - band_lo) AS below
    FROM played
    LEFT JOIN challenges USING (game, game_version)
    LEFT JOIN (SELECT session_id, avg(win_rate) AS win_rate FROM replayed_rates GROUP BY 1) USING (session_id)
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
