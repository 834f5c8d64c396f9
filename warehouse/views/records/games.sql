-- The current description of each game version.
-- spec: Traits, measures, features and wording, as JSON.

SELECT game, game_version, arg_max(spec, described_at) AS spec
FROM game_descriptions
GROUP BY game, game_version
