-- The rate at which each player would take each option if they met the offers that everyone met. There is one row
-- per run, player and option. The choice model, a hierarchical logit, adjusts for the context and the competing
-- options, and shrinks each player toward the population.
-- population: the rate that they would show if they met the offers that everyone met.
-- offered: The number of the player's offers that the model was fitted to.
-- rate: The player's raw rate on those offers.
-- adjusted: The player's predicted rate on everyone's offers.
-- typical: The predicted rate of a typical player on the same offers.

SELECT
    run_id, game, player_id, kind, option,
    odd_offered + even_offered AS offered,
    (odd_taken + even_taken) / offered AS rate,
    adjusted, lo, hi, typical
FROM tendency_fits
JOIN run_finishes USING (run_id)
JOIN run_starts USING (run_id)
