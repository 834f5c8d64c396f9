-- How well each model predicts held-out decisions: one row per run and model.
-- model: `population` uses everyone's rates, `personal` the player's own rates, `context` the choice model without
--   the player's random effects, and `adjusted` the whole choice model.
-- decisions: The number of held-out decisions. They are the last fifth of each player's sessions, or the last fifth
--   of a player's only session.
-- log_loss: The mean of -ln(the probability given to what was chosen). Lower is better.
-- excess: This model's log loss minus that of the `adjusted` model.
-- excess_lo: The lower end of the paired 95% interval for `excess`, with sessions as clusters.
-- excess_hi: The upper end of the paired 95% interval for `excess`, with sessions as clusters.

SELECT * EXCLUDE (held_out, sessions) FROM choice_losses WHERE held_out = 'all'
