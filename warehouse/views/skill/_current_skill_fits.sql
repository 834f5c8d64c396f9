-- The latest fit of the skill model to each game's attempts.

SELECT run_id, game
FROM _current_populations
SEMI JOIN skill_fits USING (run_id)
