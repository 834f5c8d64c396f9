-- One row per game version, with its current description.
-- spec: The game's traits, measures, features and wording, as JSON.

SELECT game, game_version, arg_max(spec, described_at) AS spec
FROM game_descriptions
GROUP BY game, game_version
