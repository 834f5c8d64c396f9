-- The players of each game's logs who are fitted, checked and compared together. They are the people, or the
-- language models if the logs have no people.

SELECT game, player_id
FROM (SELECT DISTINCT game, player_id FROM sessions WHERE source = 'imported')
LEFT JOIN (SELECT game, player_id, model FROM model_players) USING (game, player_id)
QUALIFY model IS NULL OR bool_and(model IS NOT NULL) OVER (PARTITION BY game)
