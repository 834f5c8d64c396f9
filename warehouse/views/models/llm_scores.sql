-- Each single read behind the LLM reader's estimates: one row per session, repeat and trait.
-- score: The model's score, from 0 to 1.
-- rationale: The model's own words for that read.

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
