-- One row per finished run and trait of its game. Views of results start from here, which is how they leave out
-- unfinished runs.
-- position: The trait's position in the game's description, from 1.
-- signature: The feature that should move with the trait.
-- direction: 1 if the signature should rise with the trait, and -1 if it should fall.

SELECT run_id, game, game_version, trait, position, signature, direction
FROM run_finishes
JOIN run_starts USING (run_id)
JOIN traits USING (game, game_version)
