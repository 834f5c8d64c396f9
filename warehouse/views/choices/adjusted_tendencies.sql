-- Each player's tendency, adjusted for context and the competing options, and shrunk toward the
-- population: the rate that they would show if they met the offers that everyone met.
-- offered: The player's offers that the model was fitted on.
-- rate: Their raw rate on those.
-- adjusted: Their rate on everyone's offers.
-- typical: The same for a typical player.

SELECT
    run_id, game, player_id, kind, option,
    odd_offered + even_offered AS offered,
    (odd_taken + even_taken) / offered AS rate,
    adjusted, lo, hi, typical
FROM tendency_fits
JOIN run_finishes USING (run_id)
JOIN run_starts USING (run_id)
