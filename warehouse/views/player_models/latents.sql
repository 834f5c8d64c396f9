-- What a `Player`'s `latents` gave after each imported decision, from each reader's latest reading of the session.
-- It joins `decisions` on `session_id` and `seq`.
-- estimate: The value's posterior mean.

WITH latest AS (
    SELECT run_id, game, session_id, reader_id
    FROM (SELECT DISTINCT run_id, session_id, reader_id FROM latent_readings)
    JOIN current_runs USING (run_id)
    QUALIFY row_number() OVER (PARTITION BY session_id, reader_id ORDER BY finished_at DESC, run_id) = 1
)

SELECT game, player_id, session_id, seq, reader_id, latent, estimate, lo, hi
FROM latent_readings
JOIN latest USING (run_id, session_id, reader_id)
JOIN sessions USING (game, session_id)
