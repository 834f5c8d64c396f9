-- How each game's hierarchical model was fitted: one row per game and reader.
-- players: The players whom it was fitted to. In a large log they are a random sample. It leaves out anyone for
--   whom the sampler did not converge.
-- has_session_effects: Whether the model has session effects. They need players who return.
-- effective_draws: The Markov chain's effective sample size for its worst parameter. It is run to reach 100.

WITH session_effects AS (
    SELECT run_id, reader_id, bool_or(session_sd > 0) AS has_session_effects
    FROM population_parameters
    GROUP BY run_id, reader_id
)

SELECT run_id, game, reader_id, players, has_session_effects, effective_draws
FROM _shown_populations
JOIN population_chains USING (run_id, reader_id)
JOIN session_effects USING (run_id, reader_id)
