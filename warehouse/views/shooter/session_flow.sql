-- How well each session's level suited its player. The band of 2.8 to 7.3 hits a minute is frozen.
-- hits_a_minute: Over the whole session.
-- survived: Whether it ended in anything but a LOSS.
-- in_band: Whether the player survived, at a rate inside the band.
-- flow_score: 0 inside the band, up to 1 outside it, and from 1 to 2 for a death. Lower is better.

WITH caps AS (
    SELECT game, game_version, level, json_extract(spec, '$.cap_s')::DOUBLE AS cap_s FROM levels
),

rates AS (
    SELECT
        session_id, cap_s, duration_s,
        value / duration_s * 60 AS hits_a_minute,
        outcome <> 'LOSS' AS survived
    FROM sessions
    JOIN measures USING (session_id, game, game_version)
    JOIN caps USING (game, game_version, level)
    WHERE measure = 'hits' AND outcome IN ('WIN', 'LOSS', 'TIMEOUT')
)

SELECT
    session_id, hits_a_minute, survived,
    survived AND hits_a_minute BETWEEN 2.8 AND 7.3 AS in_band,
    CASE
        WHEN NOT survived THEN 1 + (cap_s - duration_s) / cap_s
        ELSE least(1, greatest((hits_a_minute - 7.3) / 7.3, (2.8 - hits_a_minute) / 2.8, 0))
    END AS flow_score
FROM rates
