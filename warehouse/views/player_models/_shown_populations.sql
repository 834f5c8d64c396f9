-- The current population models of the readers that have current readings. A rival model's population is left out,
-- since it is fitted only for the model comparison.

SELECT run_id, game, reader_id
FROM _current_populations
SEMI JOIN (FROM run_readers JOIN current_runs USING (run_id)) USING (game, game_version, reader_id)
