-- Each reader's latest test result, among runs with the game version and seed of the latest.
-- One seed gives one sequence of test players, so a row with a smaller n covers the start of it.
-- Rows may come from different runs, and none pools two.
-- place: Rank by rho, from 1.
-- traits: The traits that were scored.
-- n: Sessions read.
-- n_unread: Sessions that went unread.
-- rho: Macro mean of Spearman's rho.
-- mae: Macro mean of the mean absolute error.

WITH comparable AS (
    SELECT run_id, game, finished_at
    FROM runs
    JOIN (SELECT game, game_version, seed, experiment FROM latest_runs)
        USING (game, game_version, seed, experiment)
    WHERE experiment = 'recovery' AND status = 'finished'
),

newest AS (
    SELECT *
    FROM comparable
    JOIN recovery_macro USING (run_id)
    WHERE split = 'test'
    QUALIFY row_number() OVER (PARTITION BY game, reader_id ORDER BY finished_at DESC, run_id) = 1
)

SELECT
    game,
    row_number() OVER (PARTITION BY game ORDER BY rho DESC NULLS LAST, reader_id) AS place,
    run_id, reader_id, reader, traits, n, n_unread, rho, mae
FROM newest
