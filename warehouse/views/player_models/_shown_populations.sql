-- The current populations of the readers whose readings stand. A rival model's is fitted only to compare it.

SELECT run_id, game, reader_id
FROM _current_populations
SEMI JOIN (FROM run_readers JOIN current_runs USING (run_id)) USING (game, game_version, reader_id)
