-- The single reads that the `llm` reader's estimates average: one row per run, reader, session, repeat and trait.
-- score: The score that the model gave the trait, from 0 to 1.
-- rationale: The explanation that the model gave for this read.

WITH answered AS (
    SELECT
        run_id, reader_id, split, session_id, repeat,
        json_extract(answer, '$.scores')::MAP(VARCHAR, DOUBLE) AS scores,
        json_extract_string(answer, '$.rationale') AS rationale
    FROM llm_reads
    JOIN llm_answers USING (request_id)
)

SELECT run_id, reader_id, split, session_id, repeat, trait, scores[trait] AS score, rationale
FROM answered
JOIN run_readers USING (run_id, reader_id, split)
