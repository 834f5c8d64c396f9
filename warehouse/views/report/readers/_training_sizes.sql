-- What each reader of each run learnt from, in words. A reader's set-up leaves out the size of its training sample.
-- learnt_from: Such as `1,500 simulated sessions`. NULL if that is not known.

WITH networks AS (
    SELECT run_id, arg_max(json_extract_string(provenance, '$.sessions')::INT, fitted_at) AS network_sessions
    FROM runs
    JOIN (SELECT game, game_version, provenance, fitted_at FROM reader_models WHERE reader_id = 'posterior')
        USING (game, game_version)
    WHERE fitted_at < finished_at
    GROUP BY run_id
),

samples AS (SELECT run_id, count(*) AS sample_sessions FROM run_sessions WHERE split = 'train' GROUP BY run_id)

SELECT
    run_id, reader_id,
    CASE
        WHEN reader = 'posterior' THEN format('{:,} simulated sessions', network_sessions)
        WHEN trained_on LIKE '%random players on the level read' THEN format('{:,} simulated sessions', sample_sessions)
        ELSE trained_on
    END AS learnt_from
FROM (SELECT DISTINCT run_id, reader_id FROM run_readers)
JOIN (SELECT DISTINCT reader_id, reader, trained_on FROM reader_configs) USING (reader_id)
LEFT JOIN networks USING (run_id)
LEFT JOIN samples USING (run_id)
