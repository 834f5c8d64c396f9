-- Each reader's test result for the game version of the latest: its latest on the main test set, or else on any.
-- The main test set is the largest, and of equally large ones that which most readers have read.
-- Rows may come from different runs, and none pools two.
-- place: Rank by rho, from 1. NULL unless the reader read nine tenths of the main test set.
-- traits: The traits that were scored.
-- n: Sessions read.
-- n_unread: Sessions that went unread.
-- rho: Macro mean of Spearman's rho.
-- mae: Macro mean of the mean absolute error.
-- test_set: Names the sessions that it was tested on. Only rows with the same one compare.
-- rho_lo: Lower end of the 95% interval of rho.
-- rho_hi: Upper end of that interval.

WITH comparable AS (
    SELECT run_id, game, finished_at
    FROM runs
    JOIN (SELECT game, game_version, experiment FROM latest_runs) USING (game, game_version, experiment)
    WHERE experiment = 'recovery' AND status = 'finished'
),

test_sets AS (
    SELECT run_id, count(*) AS size, left(md5(string_agg(session_id ORDER BY session_id)), 8) AS test_set
    FROM run_sessions
    SEMI JOIN comparable USING (run_id)
    WHERE split = 'test'
    GROUP BY run_id
),

scored AS (
    SELECT *, count(DISTINCT reader_id) OVER (PARTITION BY game, test_set) AS readers
    FROM comparable
    JOIN test_sets USING (run_id)
    JOIN recovery_macro USING (run_id)
    WHERE split = 'test'
),

marked AS (
    SELECT *, is_main AND n >= 0.9 * size AS ranked
    FROM (
        SELECT *, test_set = first(test_set) OVER (
            PARTITION BY game ORDER BY size DESC, readers DESC, finished_at DESC, run_id
        ) AS is_main
        FROM scored
    )
    QUALIFY row_number() OVER (PARTITION BY game, reader_id ORDER BY is_main DESC, finished_at DESC, run_id) = 1
)

SELECT
    game,
    CASE WHEN ranked THEN row_number() OVER (PARTITION BY game, ranked ORDER BY rho DESC NULLS LAST, reader_id) END
        AS place,
    run_id, reader_id, reader, traits, n, n_unread, rho, mae, test_set, rho_lo, rho_hi
FROM marked
