-- What adaptation keeps within a band, for each game version that has a challenge. Logs take their game's latest.
-- band_lo: The band's low edge.
-- band_hi: Its high edge.
-- lost: The outcome that is never inside the band.
-- a_minute: Whether the band is for the measure's rate.
-- usual: The standard level's difficulty.

WITH declared AS (
    SELECT game, game_version, max(described_at) AS described_at, from_json(
        coalesce(
            nullif(json_extract(arg_max(spec, described_at), '$.challenge')::VARCHAR, 'null'),
            -- The shooter may have been described without its own.
            if(game = 'shooter' AND game_version <> 'imported',
               '{"measure": "hits", "band": [2.8, 7.3], "lost": "LOSS", "a_minute": true, "usual": 0.5}', NULL)
        ),
        '{"measure": "VARCHAR", "band": ["DOUBLE"], "lost": "VARCHAR", "a_minute": "BOOLEAN", "usual": "DOUBLE"}'
    ) AS c
    FROM game_descriptions
    GROUP BY game, game_version
)

SELECT game, game_version, c.measure, c.band[1] AS band_lo, c.band[2] AS band_hi, c.lost, c.a_minute, c.usual
FROM (
    SELECT game, game_version, c FROM declared WHERE c IS NOT NULL
    UNION ALL
    SELECT game, 'imported', arg_max(c, described_at) FROM declared WHERE c IS NOT NULL GROUP BY game
)
