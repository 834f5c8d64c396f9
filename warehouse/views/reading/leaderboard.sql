-- Each reader's latest result on the same test sessions as the game's latest recovery run.
-- Rows may come from different runs, and none pools two.
-- place: Rank by rho, from 1.
-- traits: The admitted traits that were scored.
-- n: Sessions read.
-- n_unread: Sessions that went unread.
-- rho: Macro mean of Spearman's rho.
-- mae: Macro mean of the mean absolute error.

WITH test_sets AS (
    SELECT run_id, game, finished_at, md5(string_agg(session_id, ',' ORDER BY session_id)) AS tested
    FROM runs
    JOIN run_sessions USING (run_id)
    WHERE experiment = 'recovery' AND status = 'finished' AND split = 'test'
    GROUP BY run_id, game, finished_at
),

comparable AS (
    SELECT *
    FROM test_sets
    QUALIFY tested = first(tested) OVER (PARTITION BY game ORDER BY finished_at DESC, run_id)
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
