-- Each player's value on each side of a comparison: one row per run, measure, side and player. `comparisons` and
-- `player_changes` test these values.
-- side: The group, regime or period.
-- baseline: The side that the others are compared with.
-- sessions: The number of the player's sessions on this side.
-- offered: The number of times that the player was offered the option on this side. For a trait, it is their number
--   of decisions.
-- value: The player's rate, or for a trait the mean of their sessions' readings.
-- evidence: For an option, the effective number of independent offers, allowing for session effects. For a trait,
--   the precision (1 / variance) of `value`.
-- knows_moods: Whether enough players have two sessions on one side for session effects to be estimated. If not,
--   `evidence` is the plain number of offers or sessions.

SELECT * EXCLUDE (scale, is_sized, is_tested) FROM _compared_values WHERE scale = 'as read'
