-- What stands behind the profiles of each game's logs: the best reader that has read them, and its model.
-- is_hierarchical: Whether the parameters of a fitted population are stored.
-- has_session_effects: Whether that population has session effects.

WITH populations AS (
    SELECT game, reader_id, bool_or(session_sd > 0) AS has_session_effects
    FROM population_parameters
    JOIN _shown_populations USING (run_id, reader_id)
    GROUP BY game, reader_id
)

SELECT
    game, game_version, reader_id, policy,
    has_session_effects IS NOT NULL AS is_hierarchical,
    coalesce(has_session_effects, false) AS has_session_effects
FROM _reader_ranks
LEFT JOIN populations USING (game, reader_id)
WHERE reads_logs
QUALIFY row_number() OVER (PARTITION BY game ORDER BY reader_rank) = 1
