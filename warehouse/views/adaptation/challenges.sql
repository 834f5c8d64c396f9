-- One row per game version that declares a challenge. A challenge is a measure that adaptation tries to keep within
-- a range, the flow band. Imported logs use their game's latest challenge.
-- band_lo: The lower edge of the flow band.
-- band_hi: The upper edge of the flow band.
-- lost: The outcome that counts as a loss. A lost session is never inside the band.
-- a_minute: Whether the band applies to the measure's rate a minute, and not to its total.
-- usual: The difficulty of the standard level.
-- is_yes_or_no: Whether the measure is 0 or 1, so that the band applies to the win rate.

WITH declared AS (
    SELECT game, game_version, max(described_at) AS described_at, from_json(
        coalesce(
            nullif(json_extract(arg_max(spec, described_at), '$.challenge')::VARCHAR, 'null'),
            -- A stored description of the shooter may lack the challenge, which is the same in every version.
            if(game = 'shooter' AND game_version <> 'imported',
               '{"measure": "hits", "band": [2.8, 7.3], "lost": "LOSS", "a_minute": true, "usual": 0.5}', NULL)
        ),
        '{"measure": "VARCHAR", "band": ["DOUBLE"], "lost": "VARCHAR", "a_minute": "BOOLEAN", "usual": "DOUBLE",
          "is_yes_or_no": "BOOLEAN"}'
    ) AS c
    FROM game_descriptions
    GROUP BY game, game_version
)

SELECT
    game, game_version, c.measure, c.band[1] AS band_lo, c.band[2] AS band_hi, c.lost, c.a_minute, c.usual,
    coalesce(c.is_yes_or_no, false) AS is_yes_or_no
FROM (
    SELECT game, game_version, c FROM declared WHERE c IS NOT NULL
    UNION ALL
    SELECT game, 'imported', arg_max(c, described_at) FROM declared WHERE c IS NOT NULL GROUP BY game
)
