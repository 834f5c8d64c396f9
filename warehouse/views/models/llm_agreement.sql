-- How well a language model's repeated reads of one session agree: one row per run, reader, split and trait. It
-- covers the sessions in which every repeat was answered.
-- n: The number of those sessions.
-- repeats: The number of reads of each session.
-- within_sd: The pooled standard deviation of one session's reads.
-- icc: The one-way intraclass correlation of a single read, ICC(1,1). A value of 1 is perfect agreement.

WITH asked AS (
    SELECT run_id, reader_id, split, max(repeat) + 1 AS repeats
    FROM llm_reads
    GROUP BY run_id, reader_id, split
),

per_session AS (
    SELECT run_id, reader_id, split, trait, repeats, avg(score) AS mean, var_samp(score) AS variance
    FROM llm_scores
    JOIN asked USING (run_id, reader_id, split)
    GROUP BY run_id, reader_id, split, trait, repeats, session_id
    HAVING count(*) = repeats
),

squares AS (
    SELECT
        run_id, reader_id, split, trait, repeats,
        count(*) AS n,
        repeats * var_samp(mean) AS between_sessions,
        avg(variance) AS within
    FROM per_session
    GROUP BY run_id, reader_id, split, trait, repeats
)

SELECT
    run_id, reader_id, split, trait, n, repeats,
    sqrt(within) AS within_sd,
    finite((between_sessions - within) / (between_sessions + (repeats - 1) * within)) AS icc
FROM squares
