-- Estimates beside the truth: one row for everything that a finished run asked a reader to read.
-- truth: The bot's setting.

SELECT
    run_id, reader_id, reader_configs.reader, split, trait, session_id,
    truth.value AS truth,
    estimate, lo, hi
FROM run_readers
JOIN run_finishes USING (run_id)
JOIN reader_configs USING (reader_id)
JOIN run_sessions USING (run_id, split)
JOIN truth USING (session_id, trait)
LEFT JOIN readings USING (run_id, reader_id, split, trait, session_id)
