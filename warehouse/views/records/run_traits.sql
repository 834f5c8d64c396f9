-- The traits of each finished run's game. Metric views start here, so they skip unfinished runs.
-- position: Order within the game's description, from 1.
-- signature: The feature that must move with the trait.
-- direction: 1 if the signature should rise with the trait, -1 if it should fall.

SELECT run_id, game, game_version, trait, position, signature, direction
FROM run_finishes
JOIN run_starts USING (run_id)
JOIN traits USING (game, game_version)
