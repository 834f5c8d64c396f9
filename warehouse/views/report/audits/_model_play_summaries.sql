-- How each run went in which a language model played, and whether an option's position sways that model.
-- first_share: As in `model_positions`.
-- by_chance: As in `model_positions`.
-- model: The model's name.
-- sessions: Those that it was asked to play.
-- sessions_finished: Those that it finished.
-- invalid_answers: Attempts that gave no valid choice.
-- is_swayed: Whether the 95% interval of `first_share` excludes `by_chance`.

WITH seats AS (
    SELECT
        run_id, game,
        json_extract_string(any_value(settings), '$.model') AS model,
        count(*) AS sessions,
        count(*) FILTER (finished) AS sessions_finished
    FROM model_seats
    JOIN run_starts USING (run_id)
    GROUP BY run_id, game
),

answers AS (
    SELECT run_id, count(*) AS invalid
    FROM llm_attempts
    WHERE status IN ('invalid_answer', 'unparseable', 'refusal', 'empty', 'truncated')
    GROUP BY run_id
)

SELECT
    run_id, model, sessions, sessions_finished, coalesce(invalid, 0) AS invalid_answers, first_share, by_chance,
    coalesce(excess_lo > 0 OR excess_hi < 0, false) AS is_swayed
FROM seats
LEFT JOIN answers USING (run_id)
LEFT JOIN model_positions USING (game, model)
