-- Each estimate beside the true value: one row per session and trait that a finished run asked a reader to read.
-- truth: The true value of the trait, which the bot was given.

-- Without MATERIALIZED, the planner first joins every session in the workspace to its truth.
WITH asked AS MATERIALIZED (
    SELECT run_id, reader_id, reader, split, trait, session_id
    FROM run_readers
    JOIN run_finishes USING (run_id)
    JOIN reader_configs USING (reader_id)
    JOIN run_sessions USING (run_id, split)
)

SELECT
    run_id, reader_id, asked.reader, split, trait, session_id,
    truth.value AS truth,
    estimate, lo, hi
FROM asked
JOIN truth USING (session_id, trait)
LEFT JOIN readings USING (run_id, reader_id, split, trait, session_id)
