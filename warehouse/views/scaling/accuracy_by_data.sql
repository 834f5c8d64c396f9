-- How recovery depends on the number and the length of a reader's training sessions: one row per run, reader,
-- number and length.
-- train: The number of training sessions.
-- seconds: The length that the training and test sessions were cut to. It is NULL for whole sessions.
-- rho: Spearman's rho between estimate and truth, averaged over traits.
-- mae: The mean absolute error, averaged over traits.

SELECT
    run_id, m.reader,
    json_extract(c.settings, '$.train')::INT AS train,
    try_cast(regexp_extract(split, '\d+') AS INT) AS seconds,
    rho, mae
FROM recovery_macro AS m
JOIN reader_configs AS c USING (reader_id)
SEMI JOIN (FROM run_starts WHERE experiment = 'data') USING (run_id)
