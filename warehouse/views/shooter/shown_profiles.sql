-- Each live player's profile as their page shows it, after the latest level that they finished: one row per player
-- and trait.
-- sessions: The number of levels that the player has finished.

SELECT
    game, live_profiles.player_id, trait, estimate, lo, hi, alpha, beta,
    count(*) OVER own AS sessions
FROM live_profiles
JOIN sessions USING (session_id)
WINDOW own AS (PARTITION BY live_profiles.player_id, trait)
QUALIFY row_number() OVER (own ORDER BY started_at DESC, session_id) = 1
