-- How well each model predicts held-out decisions: one row per run and model. Lower is better.
-- model: `population` or `personal` rates, `context` alone, or the whole `adjusted` model.
-- decisions: Held-out decisions: the last fifth of each player's sessions, or of their only one.
-- log_loss: The mean of -ln(the probability given to what was chosen).
-- excess: Its log loss less the adjusted model's.
-- excess_lo: Lower end of the paired 95% interval, with sessions as clusters.
-- excess_hi: Upper end of that interval.

SELECT * EXCLUDE (held_out, sessions) FROM choice_losses WHERE held_out = 'all'
