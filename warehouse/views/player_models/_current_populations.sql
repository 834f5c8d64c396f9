-- The population model that each reader last fitted to each version of a game.
-- finished_at: When the fit was stored.

SELECT run_id, game, game_version, reader_id, finished_at
FROM (
    SELECT run_id, reader_id FROM population_draws
    UNION SELECT run_id, reader_id FROM population_parameters
    UNION SELECT run_id, reader_id FROM skill_fits
)
JOIN run_starts USING (run_id)
JOIN run_finishes USING (run_id)
QUALIFY row_number() OVER (PARTITION BY game, game_version, reader_id ORDER BY finished_at DESC, run_id) = 1
