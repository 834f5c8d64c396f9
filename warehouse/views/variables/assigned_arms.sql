-- Each player's arm in the latest experiment that the service has run on a game. It is that of their first
-- recommendation, so a player who was later moved is still analysed where they were assigned.
-- experiment: The experiment's name.
-- arm: The player's arm.
-- arm_share: The share of the players that this arm was meant to get.
-- assigned_at: When the player got that recommendation.

WITH latest AS (SELECT game, arg_max(experiment, given_at) AS experiment FROM recommendations GROUP BY game)

SELECT
    game, player_id, experiment,
    arg_min(arm, given_at) AS arm,
    arg_min(arm_share, given_at) AS arm_share,
    min(given_at) AS assigned_at
FROM recommendations
JOIN latest USING (game, experiment)
GROUP BY game, player_id, experiment
