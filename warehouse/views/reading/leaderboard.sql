-- The readers ranked by parameter recovery: one row per game and reader, for the game version of the latest
-- recovery run. A row is the reader's latest result on the main test set, or else on any test set. The main test
-- set is the largest one, and among equally large ones it is the one that most readers have read. Rows may come
-- from different runs, but no row pools two.
-- place: The reader's rank by `rho`, from 1. It is NULL unless the reader read nine tenths of the main test set.
-- traits: The number of traits that were scored.
-- n: The number of sessions that were read.
-- n_unread: The number of sessions that were not read.
-- rho: Spearman's rho between estimate and truth, averaged over traits.
-- mae: The mean absolute error, averaged over traits.
-- test_set: A digest of the test sessions. Only rows with the same test set can be compared.
-- rho_lo: The lower end of the 95% interval for `rho`.
-- rho_hi: The upper end of the 95% interval for `rho`.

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
