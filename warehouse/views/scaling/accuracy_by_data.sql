-- Recovery against the number and the length of the sessions that a reader is trained on.
-- train: Training sessions.
-- seconds: The length that they, and the test sessions, were cut to. NULL for whole ones.
-- rho: Macro mean of Spearman's rho.
-- mae: Macro mean of the mean absolute error.

SELECT
    run_id, m.reader,
    json_extract(c.settings, '$.train')::INT AS train,
    try_cast(regexp_extract(split, '\d+') AS INT) AS seconds,
    rho, mae
FROM recovery_macro AS m
JOIN reader_configs AS c USING (reader_id)
SEMI JOIN (FROM run_starts WHERE experiment = 'data') USING (run_id)
